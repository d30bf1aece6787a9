#include "net/jaas.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "common/error.h"
#include "common/strings/text.h"

namespace dipper::net {
namespace {

class JaasReader {
 public:
  JaasReader(std::string_view setting, std::string_view text)
      : setting_(setting), rest_(text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0)) {}

  bool at_end() {
    skip_blanks();
    return rest_.empty();
  }

  bool accept(char symbol) {
    if (at_end() || rest_[0] != symbol) return false;
    rest_.remove_prefix(1);
    return true;
  }

  /// Bare or in quotes.
  std::string word(std::string_view what) {
    if (accept('"')) return quoted('"');
    if (accept('\'')) return quoted('\'');
    const std::size_t reference_end = rest_.starts_with("${") ? rest_.find('}') + 1 : 0;
    const std::string_view bare = rest_.substr(0, rest_.find_first_of(" \t\r\n\f=;{}\"'", reference_end));
    if (bare.empty()) fail(fmt::format("{} is missing", what));
    rest_.remove_prefix(bare.size());
    return std::string(bare);
  }

  LoginModule module() {
    constexpr auto kFlags = std::to_array<std::string_view>({"required", "requisite", "sufficient", "optional"});
    const std::string name = word("the login module's class");
    LoginModule found{name.substr(name.rfind('.') + 1)};
    if (at_end() || std::ranges::count(kFlags, lower(word("`required`"))) == 0) {
      fail("`required` must follow the class");
    }
    // Java insists on the last `;`, but SET cannot carry one.
    while (!accept(';') && !at_end()) {
      const std::string option = word("an option's name");
      if (!accept('=')) fail("an option has no `=`");
      found.options[option] = word("an option's value");
    }
    return found;
  }

  [[noreturn]] void fail(std::string_view reason) const {
    throw Error(ErrorCode::InvalidArgument, fmt::format("cannot read {}: {}", setting_, reason),
                Hint{R"(write a login as ScramLoginModule required username="..." password="...";)"});
  }

 private:
  void skip_blanks() {
    while (true) {
      rest_.remove_prefix(std::min(rest_.find_first_not_of(kWhitespace), rest_.size()));
      if (!rest_.starts_with("//") && !rest_.starts_with("/*")) return;
      const std::string_view closing = rest_[1] == '/' ? "\n" : "*/";
      const std::size_t end = rest_.find(closing, 2);
      rest_.remove_prefix(end == std::string_view::npos ? rest_.size() : end + closing.size());
    }
  }

  std::string quoted(char quote) {
    constexpr std::string_view kLetters = "abfnrtv";
    constexpr std::string_view kControls = "\a\b\f\n\r\t\v";
    std::string text;
    for (std::size_t at = 0; at < rest_.size(); ++at) {
      if (rest_[at] == quote) {
        rest_.remove_prefix(at + 1);
        return text;
      }
      const bool escaped = rest_[at] == '\\' && at + 1 < rest_.size();
      const std::size_t control = escaped ? kLetters.find(rest_[++at]) : std::string_view::npos;
      text += control == std::string_view::npos ? rest_[at] : kControls[control];
    }
    fail("a quote is not closed");
  }

  std::string_view setting_;
  std::string_view rest_;
};

}  // namespace

LoginModule parse_login_module(std::string_view setting, std::string_view text) {
  JaasReader reader(setting, text);
  LoginModule module = reader.module();
  if (!reader.at_end()) reader.fail("more follows the `;` of its one login module");
  return module;
}

LoginModule find_login_module(std::string_view setting, std::string_view file_text, std::string_view entry) {
  JaasReader reader(setting, file_text);
  std::vector<std::string> entries;
  while (!reader.at_end()) {
    entries.push_back(reader.word("an entry's name"));
    if (!reader.accept('{')) reader.fail("an entry has no `{`");
    if (entries.back() == entry) return reader.module();
    while (!reader.accept('}')) reader.module();
    reader.accept(';');
  }
  throw Error(ErrorCode::InvalidArgument, fmt::format("the file of {} has no entry {}", setting, excerpt(entry)),
              Hint{fmt::format("set {}.entry.name; the file has: {}", setting, join(entries, ", "))});
}

}  // namespace dipper::net
