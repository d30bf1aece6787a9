#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dipper::formats {

/// A regular expression in Java's dialect, run on well-formed UTF-8. A match that backtracks too much throws
/// LimitExceeded. Not thread-safe.
class Regex {
 public:
  /// With `Whole`, a match must be the whole text, as for Java's `matches`.
  enum class Extent : std::uint8_t { Anywhere, Whole };

  /// Throws InvalidArgument.
  explicit Regex(std::string_view pattern, Extent extent = Extent::Anywhere);
  Regex(Regex&&) noexcept;
  Regex& operator=(Regex&&) noexcept;
  ~Regex();

  [[nodiscard]] bool empty() const { return pattern_.empty(); }
  /// Not counting group 0.
  [[nodiscard]] std::size_t group_count() const;

  /// Finds the first match. The text must outlive all use of the match, including `find_next`.
  bool find(std::string_view text);
  /// Finds the match after the previous match.
  bool find_next();
  /// A group of the last match, or empty if the group took no part. Group 0 is the whole match. Throws InvalidArgument.
  [[nodiscard]] std::optional<std::string_view> group(std::size_t number) const;

  /// Replaces every match. `$1` and `${name}` stand for groups, and a backslash makes the next character plain.
  std::string replace_all(std::string_view text, std::string_view replacement);
  /// The same into an empty `out`. Stops, with a result that is incomplete, once that has more than `max_bytes`.
  void replace_all(std::string_view text, std::string_view replacement, std::size_t max_bytes, std::string& out);
  /// Fills an empty `parts`. Keeps empty parts at the end, and makes at most `limit` parts.
  void split(std::string_view text, std::vector<std::string_view>& parts, std::size_t limit = SIZE_MAX);

 private:
  struct Compiled;

  bool find_from(std::size_t offset);
  bool match_from(std::size_t offset);
  void expand(std::string_view replacement, std::size_t max_bytes, std::string& out) const;
  [[nodiscard]] std::size_t take_group_number(std::string_view& reference) const;

  std::string pattern_;
  /// The only text that matches, or empty if there are others.
  std::string literal_;
  std::unique_ptr<Compiled> compiled_;
  std::string_view text_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace dipper::formats
