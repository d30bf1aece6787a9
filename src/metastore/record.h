#pragma once

#include <thrift/TBase.h>

#include <concepts>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "common/config/properties.h"

namespace dipper::metastore {

/// A field's number, and the type that it holds.
template <typename T>
struct Slot {
  std::int16_t id;
};

/// Any Thrift value; by default an empty struct. Unlike a generated struct, a record keeps the fields that Dipper does
/// not know. Those fields must survive, because a metastore replaces an object whole.
class Record final : public apache::thrift::TBase {
 public:
  /// A field that is missing, or of another type, reads as empty.
  template <typename T>
  [[nodiscard]] T operator[](Slot<T> slot) const {
    T value{};
    if (const Record* field = find(slot.id)) field->give(value);
    return value;
  }

  template <typename T>
  Record& set(Slot<T> slot, const std::type_identity_t<T>& value) {
    return put(slot.id, of(value));
  }
  /// Builds a struct with the values in fields 1, 2 and so on, which is the layout of a call's arguments.
  template <typename... Values>
  static Record with(const Values&... values) {
    Record record;
    (record.put(static_cast<std::int16_t>(record.ids_.size() + 1), of(values)), ...);
    return record;
  }
  [[nodiscard]] bool has(std::int16_t id) const { return find(id) != nullptr; }

  /// `read` and `write` throw TException. `read` also throws for nesting deeper than 32 levels.
  std::uint32_t read(apache::thrift::protocol::TProtocol* in) override;
  std::uint32_t write(apache::thrift::protocol::TProtocol* out) const override;

  bool operator==(const Record& other) const;

 private:
  /// Constrained so that a pointer does not convert to bool.
  static Record of(std::same_as<bool> auto value) { return of_flag(value); }
  static Record of_flag(bool value);
  static Record of(std::int16_t value);
  static Record of(std::int32_t value);
  static Record of(std::int64_t value);
  static Record of(const std::string& value);
  static Record of(const Properties& values);
  static Record of(const Record& value) { return value; }
  template <typename T>
  static Record of(const std::vector<T>& values) {
    Record list = list_of(of(T()));
    for (const T& value : values) list.items_.push_back(of(value));
    return list;
  }
  static Record list_of(const Record& sample);

  template <std::integral T>
  void give(T& value) const {
    value = static_cast<T>(number_);
  }
  void give(std::string& value) const { value = text_; }
  void give(Properties& values) const;
  void give(Record& value) const;
  template <typename T>
  void give(std::vector<T>& values) const {
    for (const Record& item : items_) item.give(values.emplace_back());
  }

  [[nodiscard]] const Record* find(std::int16_t id) const;
  Record& put(std::int16_t id, Record value);
  void read(apache::thrift::protocol::TProtocol& in, int depth, std::size_t& room);

  /// Thrift's type codes. A map has both `key_type_` and `item_type_`.
  std::uint8_t type_ = 12;
  std::uint8_t key_type_ = 0;
  std::uint8_t item_type_ = 0;
  /// Also holds the bits of a double.
  std::int64_t number_ = 0;
  std::string text_;
  /// A struct's fields, a list's items, or a map's keys and values, alternating.
  std::vector<Record> items_;
  std::vector<std::int16_t> ids_;
};

}  // namespace dipper::metastore
