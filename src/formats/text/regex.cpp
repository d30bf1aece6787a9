#include "formats/text/regex.h"

#include <fmt/format.h>
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <utility>

#include "common/error.h"
#include "common/handle.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"

namespace dipper::formats {
namespace {

constexpr std::uint32_t kMaxSteps = 50'000'000;
constexpr std::size_t kMaxStackBytes = std::size_t{64} << 20;

/// Translates `\p{name}` where Java has a name of its own.
std::string property(std::string_view name, bool negated, bool in_class) {
  constexpr auto kPosix =
      std::to_array<std::string_view>({"Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print",
                                       "Blank", "Cntrl", "XDigit", "Space"});
  if (std::ranges::count(kPosix, name) > 0) {
    const std::string posix = fmt::format("[:{}{}:]", negated ? "^" : "", lower(name));
    return in_class ? posix : "[" + posix + "]";
  }
  if (name.starts_with("Is")) name.remove_prefix(2);
  return fmt::format("\\{}{{{}}}", negated ? 'P' : 'p', name == "Letter" ? "L" : name);
}

/// Translates the escape that `rest` begins with, and takes it.
std::string take_escape(std::string_view& rest, bool in_class) {
  const auto take = [&](std::size_t size) {
    return std::exchange(rest, rest.substr(std::min(size, rest.size()))).substr(0, size);
  };
  const auto through = [&](std::string_view end) { return std::min(rest.find(end), rest.size()) + end.size(); };
  if (rest.starts_with("\\Q")) return std::string(take(through("\\E")));
  if (rest.starts_with("\\u")) return fmt::format("\\x{{{}}}", take(6).substr(2));
  if ((rest.starts_with("\\p{") || rest.starts_with("\\P{")) && rest.find('}') != std::string_view::npos) {
    const std::string_view escape = take(through("}"));
    return property(escape.substr(3, escape.size() - 4), escape[1] == 'P', in_class);
  }
  std::string escape(take(2));
  // After a class such as \w, Java reads a hyphen as itself.
  if (in_class && std::string_view("wWdDsS").find(escape.back()) != std::string_view::npos && rest.starts_with('-')) {
    escape += '\\';
  }
  if (escape.size() == 3) escape += take(1);
  return escape;
}

/// PCRE2's extended classes nest and intersect like Java's, but also give a meaning to `[:`, `--`, `||` and `~~`.
std::string from_java(std::string_view rest) {
  std::string pattern;
  int depth = 0;
  while (!rest.empty()) {
    if (rest.starts_with('\\')) {
      pattern += take_escape(rest, depth > 0);
      continue;
    }
    const char c = rest[0];
    const bool opens = pattern.ends_with('[') || pattern.ends_with("[^");
    const bool special = c == ':' || c == '|' || c == '~' || c == '.' || c == '=' ||
                         (c == '-' && pattern.ends_with('-')) || (c == ']' && opens && !pattern.ends_with("\\["));
    if (depth > 0 && special) pattern += '\\';
    if (c == '[') ++depth;
    if (c == ']' && depth > 0 && !special) --depth;
    if (depth > 0 || c != 'u' || !pattern.ends_with("(?i")) pattern += c;
    rest.remove_prefix(1);
  }
  return pattern;
}

/// The text that a pattern spells if it has only plain characters and escaped punctuation. Otherwise empty.
std::string literal_of(std::string_view pattern) {
  constexpr std::string_view kSpecial = R"(\^$.|?*+()[]{})";
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    const bool is_escaped = pattern[at] == '\\' && at + 1 < pattern.size();
    at += is_escaped ? 1 : 0;
    if (is_escaped != (kSpecial.find(pattern[at]) != std::string_view::npos)) return {};
    text += pattern[at];
  }
  return text;
}

std::string message_of(int code) {
  std::string message(256, '\0');
  message.resize(std::max(pcre2_get_error_message(code, unsigned_data(message), message.size()), 0));
  return message;
}

[[noreturn]] void refuse_replacement(std::string_view reason) {
  throw Error(ErrorCode::InvalidArgument, fmt::format("the replacement {}", reason),
              Hint{R"(write $1 for a group, and '\\$' for a dollar sign)"});
}

}  // namespace

struct Regex::Compiled {
  Handle<pcre2_code, pcre2_code_free> code;
  Handle<pcre2_match_data, pcre2_match_data_free> match;
  Handle<pcre2_match_context, pcre2_match_context_free> context{pcre2_match_context_create(nullptr)};
  Handle<pcre2_jit_stack, pcre2_jit_stack_free> stack;
  decltype(&pcre2_match) run = pcre2_match;
};

Regex::Regex(std::string_view pattern, Extent extent) : pattern_(pattern), compiled_(std::make_unique<Compiled>()) {
  const std::string translated = from_java(pattern);
  const Handle<pcre2_compile_context, pcre2_compile_context_free> options(pcre2_compile_context_create(nullptr));
  pcre2_set_newline(options.get(), PCRE2_NEWLINE_ANY);
  const std::uint32_t anchors = extent == Extent::Whole ? PCRE2_ANCHORED | PCRE2_ENDANCHORED : 0;
  int error = 0;
  std::size_t offset = 0;
  compiled_->code.reset(pcre2_compile(unsigned_data(translated), translated.size(),
                                      PCRE2_UTF | PCRE2_ALT_EXTENDED_CLASS | PCRE2_NEVER_BACKSLASH_C | anchors, &error,
                                      &offset, options.get()));
  if (!compiled_->code) {
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("the regular expression {} is not valid: {}", excerpt(pattern), message_of(error)),
                Hint{R"(inside quotes, write each of its backslashes twice, as in '\\(')"});
  }
  if (extent == Extent::Anywhere) literal_ = literal_of(pattern);
  std::size_t machine_code = 0;
  if (literal_.empty()) pcre2_jit_compile(compiled_->code.get(), PCRE2_JIT_COMPLETE);
  pcre2_pattern_info(compiled_->code.get(), PCRE2_INFO_JITSIZE, &machine_code);
  if (machine_code > 0) compiled_->run = pcre2_jit_match;
  compiled_->match.reset(pcre2_match_data_create_from_pattern(compiled_->code.get(), nullptr));
  pcre2_set_match_limit(compiled_->context.get(), kMaxSteps);
  pcre2_set_heap_limit(compiled_->context.get(), kMaxStackBytes >> 10);
}

Regex::Regex(Regex&&) noexcept = default;
Regex& Regex::operator=(Regex&&) noexcept = default;
Regex::~Regex() = default;

std::size_t Regex::group_count() const { return pcre2_get_ovector_count(compiled_->match.get()) - 1; }

bool Regex::find(std::string_view text) {
  text_ = text.empty() ? "" : text;
  return find_from(0);
}

bool Regex::find_next() {
  if (begin_ < end_) return find_from(end_);
  return end_ < text_.size() && find_from(end_ + utf8::prefix(text_.substr(end_), 1).size());
}

bool Regex::find_from(std::size_t offset) {
  if (literal_.empty()) return match_from(offset);
  const std::size_t at = literal_.size() == 1 ? text_.find(literal_[0], offset) : text_.find(literal_, offset);
  if (at == std::string_view::npos) return false;
  begin_ = at;
  end_ = at + literal_.size();
  return true;
}

bool Regex::match_from(std::size_t offset) {
  Compiled& regex = *compiled_;
  const int result = regex.run(regex.code.get(), unsigned_data(text_), text_.size(), offset, PCRE2_NO_UTF_CHECK,
                               regex.match.get(), regex.context.get());
  if (result == PCRE2_ERROR_NOMATCH) return false;
  if (result == PCRE2_ERROR_JIT_STACKLIMIT && !regex.stack) {
    regex.stack.reset(pcre2_jit_stack_create(kMaxStackBytes >> 8, kMaxStackBytes, nullptr));
    pcre2_jit_stack_assign(regex.context.get(), nullptr, regex.stack.get());
    if (regex.stack) return match_from(offset);
  }
  if (result < 0) {
    throw Error(ErrorCode::LimitExceeded,
                fmt::format("the regular expression {} backtracks too much on {}", excerpt(pattern_), excerpt(text_)),
                Hint{"avoid a repetition inside a repetition, such as (a+)+"});
  }
  const std::size_t* bounds = pcre2_get_ovector_pointer(regex.match.get());
  begin_ = bounds[0];
  end_ = bounds[1];
  return true;
}

std::optional<std::string_view> Regex::group(std::size_t number) const {
  if (number == 0) return text_.substr(begin_, end_ - begin_);
  if (number >= pcre2_get_ovector_count(compiled_->match.get())) {
    throw Error(
        ErrorCode::InvalidArgument,
        fmt::format("the regular expression {} has no group {}", excerpt(pattern_), static_cast<std::int64_t>(number)),
        Hint{"group 0 is the whole match, and brackets make the others"});
  }
  const std::size_t* bounds = pcre2_get_ovector_pointer(compiled_->match.get()) + (2 * number);
  return bounds[0] == PCRE2_UNSET ? std::nullopt : std::optional(text_.substr(bounds[0], bounds[1] - bounds[0]));
}

std::string Regex::replace_all(std::string_view text, std::string_view replacement) {
  std::string result;
  replace_all(text, replacement, SIZE_MAX, result);
  return result;
}

void Regex::replace_all(std::string_view text, std::string_view replacement, std::size_t max_bytes, std::string& out) {
  std::size_t copied = 0;
  for (bool found = find(text); found && out.size() <= max_bytes; found = find_next()) {
    out += text.substr(copied, begin_ - copied);
    expand(replacement, max_bytes, out);
    copied = end_;
  }
  out += text.substr(copied);
}

void Regex::expand(std::string_view replacement, std::size_t max_bytes, std::string& out) const {
  while (!replacement.empty() && out.size() <= max_bytes) {
    const char c = replacement[0];
    replacement.remove_prefix(1);
    if (c == '$') {
      out += group(take_group_number(replacement)).value_or("");
    } else if (c != '\\') {
      out += c;
    } else if (replacement.empty()) {
      refuse_replacement("ends in a backslash");
    } else {
      out += replacement[0];
      replacement.remove_prefix(1);
    }
  }
}

std::size_t Regex::take_group_number(std::string_view& reference) const {
  if (const std::size_t end = reference.starts_with('{') ? reference.find('}') : std::string_view::npos;
      end != std::string_view::npos) {
    const std::string name(reference.substr(1, end - 1));
    const int number = pcre2_substring_number_from_name(compiled_->code.get(), unsigned_data(name));
    if (number < 0) refuse_replacement(fmt::format("names the unknown group {}", excerpt(name)));
    reference.remove_prefix(end + 1);
    return number;
  }
  if (reference.empty() || !is_digit(reference[0])) refuse_replacement("has a $ that names no group");
  // Java takes further digits only while they make the number of a group.
  std::size_t number = 0;
  for (bool first = true; !reference.empty() && is_digit(reference[0]); first = false, reference.remove_prefix(1)) {
    const std::size_t longer = (number * 10) + (reference[0] - '0');
    if (!first && longer >= pcre2_get_ovector_count(compiled_->match.get())) break;
    number = longer;
  }
  return number;
}

void Regex::split(std::string_view text, std::vector<std::string_view>& parts, std::size_t limit) {
  std::size_t start = 0;
  for (bool found = find(text); found && parts.size() + 1 < limit; found = find_next()) {
    if (end_ > 0) parts.push_back(text.substr(start, begin_ - start));
    start = end_;
  }
  parts.push_back(text.substr(start));
}

}  // namespace dipper::formats
