#pragma once

#include <simdjson.h>

#include <string>
#include <string_view>

#include "formats/codec.h"
#include "formats/json/scalar.h"

/// Steps through a document with simdjson.
namespace dipper::formats::json {

namespace ondemand = simdjson::ondemand;

Malformed not_json(std::string_view reason);
Malformed not_json(simdjson::error_code code);

template <typename T>
simdjson_inline T checked(simdjson::simdjson_result<T>&& result) {
  if (result.error() != simdjson::SUCCESS) throw not_json(result.error());
  return std::move(result).value_unsafe();
}

/// A number or a literal as it is written. Throws Malformed.
Scalar bare_scalar(std::string_view text);

class KeyFilter;

/// A value that simdjson has come to. It can be read once, and the calls throw Malformed.
class ParsedValue {
 public:
  class Key {
   public:
    explicit Key(ondemand::field& field) : field_(&field) {}
    /// As it is written, with its opening quote.
    [[nodiscard]] std::string_view spelling() const {
      const std::string_view escaped = field_->escaped_key();
      return {escaped.begin() - 1, escaped.end()};
    }
    [[nodiscard]] std::string_view text() const { return checked(field_->unescaped_key(true)); }

   private:
    ondemand::field* field_;
  };

  explicit ParsedValue(ondemand::value value) : value_(value) {}

  bool is_object() { return checked(value_.type()) == ondemand::json_type::object; }
  bool is_array() { return checked(value_.type()) == ondemand::json_type::array; }
  Scalar scalar();
  /// Throws BadValue.
  void store_scalar(ColumnWriter& column, std::size_t row, const Options& options) {
    store(scalar(), column, row, options);
  }

  /// Calls `visit(key, value)` for every member.
  template <typename Visit>
  void for_each_member(const KeyFilter& /*filter*/, Visit visit) {
    for (auto entry : checked(value_.get_object())) {
      ondemand::field field = checked(std::move(entry));
      visit(Key(field), ParsedValue(field.value()));
    }
  }

  template <typename Visit>
  void for_each_element(Visit visit) {
    for (auto element : checked(value_.get_array())) visit(ParsedValue(checked(std::move(element))));
  }

 private:
  ondemand::value value_;
};

}  // namespace dipper::formats::json
