#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "common/types/decimal.h"

namespace dipper {

/// One value of any type, for constants and for functions of nested values. Its Type is kept elsewhere:
///
/// | Types | Held as |
/// |---|---|
/// | BOOLEAN, integers | `integer()` |
/// | DATE; TIMESTAMP and its zoned kind | `integer()`: days; microseconds since 1970 |
/// | intervals | `integer()`: months or microseconds |
/// | FLOAT, DOUBLE; DECIMAL | `real()`; `unscaled()` |
/// | text, BINARY | `text()`; a CHAR has no trailing spaces |
/// | ARRAY, STRUCT; MAP | `items()`; one pair of items for each entry |
/// | UNIONTYPE | `items()`: the tag, then every alternative, all NULL but one |
class Value {
 public:
  using Items = std::vector<Value>;

  /// NULL.
  Value() = default;
  static Value of_integer(std::int64_t number) { return Value(number); }
  static Value of_real(double number) { return Value(number); }
  static Value of_unscaled(Int128 number) { return Value(number); }
  static Value of_text(std::string text) { return Value(std::move(text)); }
  static Value of_items(Items items) { return Value(std::move(items)); }

  [[nodiscard]] bool is_null() const { return data_.index() == 0; }
  [[nodiscard]] std::int64_t integer() const { return std::get<std::int64_t>(data_); }
  [[nodiscard]] double real() const { return std::get<double>(data_); }
  [[nodiscard]] Int128 unscaled() const { return std::get<Int128>(data_); }
  [[nodiscard]] const std::string& text() const { return std::get<std::string>(data_); }
  [[nodiscard]] const Items& items() const { return std::get<Items>(data_); }

  /// Hive's order for two values of one type: NULL first, and NaN last.
  std::weak_ordering operator<=>(const Value& other) const;
  bool operator==(const Value& other) const { return std::is_eq(*this <=> other); }

 private:
  using Data = std::variant<std::monostate, std::int64_t, double, Int128, std::string, Items>;
  explicit Value(Data data) : data_(std::move(data)) {}

  Data data_;
};

}  // namespace dipper
