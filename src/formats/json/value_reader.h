#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "formats/codec.h"
#include "formats/json/key_index.h"
#include "formats/json/member_finder.h"
#include "formats/json/options.h"

/// These read a ParsedValue or a TokenIndex::Value into columns. They throw Malformed, or BadValue if the value does
/// not fit the type, and the row is then half-written. The options must outlive them. Not thread-safe.
namespace dipper::formats::json {

class ValueReader;

/// Reads an object's members into a table's columns or a struct's fields.
class ObjectReader {
 public:
  /// Each field has a projection, or null if it is not read.
  ObjectReader(const std::vector<Field>& fields, std::span<const Projection* const> projections,
               const Options& options);

  /// `column_of(field)` gives a field's writer. `run(field, step)` must call `step`, which reads that field.
  template <typename Value, typename ColumnOf, typename Run>
  void read(Value object, ColumnOf column_of, std::size_t row, Run run);
  /// Says what it wants of an object. The reader must not move after that.
  void describe(Wanted& wanted);
  /// Reads that of a run's good records, each into `first_row` plus its index. It rejects a record in place of
  /// throwing.
  template <typename ColumnOf>
  void read_run(MemberFinder& finder, const Wanted& wanted, ColumnOf column_of, std::size_t first_row);

 private:
  static constexpr std::size_t kUnread = Wanted::kNoMember;

  template <typename Key>
  std::size_t place_of(const Key& key) {
    const std::size_t field = keys_.find(key);
    return field == KeyIndex::kNoField ? kUnread : places_[field];
  }

  KeyIndex keys_;
  /// Of the places below.
  KeyCache recent_keys_;
  KeyFilter filter_;
  /// The fields that are read. Each has a reader, and the number of the last object that had it.
  std::vector<std::size_t> fields_;
  std::vector<ValueReader> readers_;
  std::vector<std::uint64_t> seen_in_;
  std::uint64_t objects_ = 0;
  /// For every field, its place among those.
  std::vector<std::size_t> places_;
};

/// Reads values of any shape into columns of one type.
class ValueReader {
 public:
  ValueReader(const Type& type, const Projection& projection, const Options& options);

  template <typename Value>
  void read(Value value, ColumnWriter& column, std::size_t row) {
    if (value.is_object() || value.is_array()) return read_container(value, column, row);
    value.store_scalar(column, row, *options_);
  }
  // As in ObjectReader.
  void describe(Wanted& wanted);
  void read_run(MemberFinder& finder, const Wanted& wanted, ColumnWriter& column, std::size_t first_row);

 private:
  template <typename Value>
  void read_container(Value value, ColumnWriter& column, std::size_t row);
  template <typename Value>
  void read_map(Value object, ColumnWriter& column, std::size_t row);

  const Options* options_;
  /// A struct has one of these, and an array or a map one of the next.
  std::vector<ObjectReader> fields_;
  std::vector<ValueReader> items_;
  KeyFilter map_keys_;
  std::string text_;
};

template <typename Value, typename ColumnOf, typename Run>
void ObjectReader::read(Value object, ColumnOf column_of, std::size_t row, Run run) {
  const std::uint64_t number = ++objects_;
  std::size_t missing = fields_.size();
  object.for_each_member(filter_, [&](const auto& key, Value member) {
    const std::size_t place = recent_keys_.find(key.spelling(), [&] { return place_of(key); });
    if (place == kUnread) return;
    const std::size_t field = fields_[place];
    ColumnWriter& column = column_of(field);
    if (std::exchange(seen_in_[place], number) == number) {
      column.reopen(row);
    } else {
      --missing;
    }
    run(field, [&] { readers_[place].read(member, column, row); });
  });
  for (std::size_t place = 0; missing > 0 && place < fields_.size(); ++place) {
    if (seen_in_[place] != number) column_of(fields_[place]).set_null(row);
  }
}

template <typename ColumnOf>
void ObjectReader::read_run(MemberFinder& finder, const Wanted& wanted, ColumnOf column_of, std::size_t first_row) {
  for (std::size_t place = 0; place < fields_.size(); ++place) {
    readers_[place].read_run(finder, wanted.members[place], column_of(fields_[place]), first_row);
  }
}

}  // namespace dipper::formats::json
