#include "engine/functions/pattern_literals.h"

#include <optional>

#include "common/strings/text.h"

namespace dipper::engine {
namespace {

/// Reads a regular expression's top level. Groups and classes only part its literals.
class LiteralFinder {
 public:
  explicit LiteralFinder(std::string_view pattern) : rest_(pattern) {}

  std::optional<std::vector<std::vector<std::string>>> find() {
    while (!rest_.empty()) {
      if (!step()) return std::nullopt;
    }
    end_literal();
    return std::move(alternatives_);
  }

 private:
  char take() {
    const char c = rest_.empty() ? '\0' : rest_[0];
    rest_.remove_prefix(rest_.empty() ? 0 : 1);
    return c;
  }

  /// False for a construct that could change what its neighbours mean.
  bool step() {
    const char c = take();
    if (c == '\\') return escape();
    if (std::string_view("?*+{").find(c) != std::string_view::npos) return repetition(c);
    if (std::string_view("()[|.^$").find(c) == std::string_view::npos) {
      add(c);
      return true;
    }
    end_literal();
    if (c == '[') return skip_class();
    if (c == '|' && depth_ == 0) alternatives_.emplace_back();
    if (c == ')') --depth_;
    if (c != '(') return true;
    ++depth_;
    if (!rest_.starts_with("?:")) return !rest_.starts_with('?') && !rest_.starts_with('*');
    rest_.remove_prefix(2);
    return true;
  }

  bool escape() {
    const char c = take();
    if (c >= ' ' && c <= '~' && !is_letter(c) && !is_digit(c)) {
      add(c);
      return true;
    }
    end_literal();
    return is_class_letter(c);
  }

  bool repetition(char mark) {
    while (!literal_.empty() && (literal_.back() & 0xC0) == 0x80) literal_.pop_back();
    if (!literal_.empty()) literal_.pop_back();
    end_literal();
    if (mark != '{') return true;
    rest_.remove_prefix(std::min(rest_.find_first_not_of("0123456789,"), rest_.size()));
    return take() == '}';
  }

  bool skip_class() {
    if (rest_.starts_with(']') || rest_.starts_with("^]")) return false;
    for (char c = take(); c != ']'; c = take()) {
      if (c == '[' || c == '\0') return false;
      if (const char escaped = c == '\\' ? take() : ' '; is_letter(escaped) && !is_class_letter(escaped)) return false;
    }
    return true;
  }

  static bool is_class_letter(char c) { return std::string_view("dDwWsSbBntr").find(c) != std::string_view::npos; }

  void add(char c) {
    if (depth_ == 0) literal_ += c;
  }

  void end_literal() {
    if (!literal_.empty()) alternatives_.back().push_back(literal_);
    literal_.clear();
  }

  std::string_view rest_;
  int depth_ = 0;
  std::string literal_;
  std::vector<std::vector<std::string>> alternatives_{1};
};

}  // namespace

std::vector<std::string> like_literals(std::string_view pattern) {
  std::vector<std::string> parts(1);
  for (; !pattern.empty(); pattern.remove_prefix(1)) {
    if (pattern[0] == '%' || pattern[0] == '_') {
      parts.emplace_back();
      continue;
    }
    if (pattern.starts_with("\\%") || pattern.starts_with("\\_")) pattern.remove_prefix(1);
    parts.back() += pattern[0];
  }
  return parts;
}

std::vector<std::vector<std::string>> regex_literals(std::string_view pattern) {
  return LiteralFinder(pattern).find().value_or(std::vector<std::vector<std::string>>(1));
}

}  // namespace dipper::engine
