#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace dipper::formats {

/// How a field's text stands in the bytes that it is decoded from.
enum class Spelling : std::uint8_t {
  /// It may not stand there at all, as with a schema's default.
  Unknown,
  /// As it is, except that U+FFFD can come from any malformed bytes.
  Plain,
  /// Any character can also be escaped, and an object or array that is read as text loses its spaces.
  Json,
  /// The same, but a number can be spelt anew, as `get_json_object` turns `1e2` into `100.0`.
  JsonAndNumbers,
};

/// Some text to look for in bytes that have not been decoded.
class Needle {
 public:
  /// Needles that all may be in the bytes of any field that contains `text`, the longest first. There may be none.
  static std::vector<Needle> of(std::string_view text, Spelling spelling);

  /// kReadPadding readable bytes must follow these.
  [[nodiscard]] bool may_be_in(std::string_view bytes) const;

 private:
  Needle(std::string_view text, Spelling spelling);

  std::string text_;
  bool heeds_escapes_;
  /// The text's ASCII characters, and one more bit for any other.
  std::bitset<129> characters_;
};

}  // namespace dipper::formats
