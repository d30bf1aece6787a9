#pragma once

#include <fmt/format.h>

#include <memory>
#include <string>
#include <utility>

#include "formats/avro/clock.h"
#include "formats/avro/resolution.h"
#include "formats/avro/wire.h"
#include "formats/vectors/batch.h"
#include "formats/vectors/cells.h"

namespace dipper::formats::avro {

inline constexpr int kMaxDepth = 1000;
/// Nulls and empty records take no bytes, so a value may hold this many items more than it has bytes.
inline constexpr std::uint64_t kFreeItems = 1000;

[[noreturn, gnu::noinline]] inline void throw_index(std::int64_t index, std::size_t count, std::string_view of) {
  throw Malformed(fmt::format("the value names place {} in {} of {}", index, of, count));
}

[[gnu::always_inline]] inline std::size_t take_index(ByteReader& in, std::size_t count, std::string_view of) {
  const std::int64_t index = take_long(in);
  if (index < 0 || std::cmp_greater_equal(index, count)) throw_index(index, count, of);
  return index;
}

/// Takes the index of a union whose other branch is null, if it chooses the value. A processor foresees this test,
/// whereas a look-up by the index would make each field wait for the one before.
[[gnu::always_inline]] inline bool take_present(ByteReader& in, const Node& node) {
  return node.unless_null != nullptr && in.take_if(node.present_mark);
}

/// Passes over a value, unless it is nested. Then it returns that value's type, and has taken only a union's index.
[[gnu::always_inline]] inline const Node* skip_flat(ByteReader& in, const Node& node) {
  const Node* type = &node;
  if (take_present(in, node)) {
    type = node.unless_null;
  } else if (node.form == Form::Union) {
    type = node.parts[take_index(in, node.parts.size(), "a union")];
  }
  if (type->form == Form::String || type->form == Form::Bytes) {
    take_sized(in);
  } else if (type->form == Form::Long || type->form == Form::Int || type->form == Form::Enum) {
    in.varint();
  } else if (type->size) {
    in.take(*type->size);
  } else {
    return type;
  }
  return nullptr;
}

inline void check_depth(int depth) {
  if (depth == kMaxDepth) throw Malformed(fmt::format("the value is nested more than {} deep", kMaxDepth));
}

/// Walks values of one schema. Not thread-safe.
class Reader {
 public:
  explicit Reader(TimeZone zone) : clock_{std::move(zone)} {}
  explicit Reader(Clock clock) : clock_(std::move(clock)) {}

  void begin(std::string_view value) {
    in = ByteReader(value);
    items_left_ = value.size() + kFreeItems;
  }

  void skip(const Node& node) { in = skipped(in, node, 0); }

  /// What follows the value at the front of `rest`. A reader that is passed by value stays in registers.
  [[gnu::always_inline]] ByteReader skipped(ByteReader rest, const Node& node, int depth) {
    const Node* nested = skip_flat(rest, node);
    return nested == nullptr ? rest : skipped_nested(rest, *nested, depth);
  }

  void read(const Step& whole, ColumnWriter& column, std::size_t row) {
    if (whole.tag) return read(*whole.parts[0].step, choose_alternative(column, row, *whole.tag), row);
    const Step& step = take_present(in, *whole.writer) ? *whole.parts[whole.writer->present_mark / 2].step : whole;
    if (step.tag) return read(step, column, row);
    const Node& node = *step.writer;
    switch (node.form) {
      case Form::Null:
        return column.set_null(row);
      case Form::Boolean:
        return store_boolean(column, row, take_boolean());
      case Form::Int:
      case Form::Long:
        return read_integer(node, column, row);
      case Form::Float:
        return store_real(column, row, in.little_endian<float>(), true);
      case Form::Double:
        return store_real(column, row, in.little_endian<double>(), false);
      case Form::String:
        return store_text(column, row, take_sized(in), &clock_.zone);
      case Form::Bytes:
      case Form::Fixed:
        return read_bytes(node, column, row);
      case Form::Enum:
        return store_text(column, row, node.symbols[take_index(in, node.symbols.size(), "an enum")]);
      case Form::Union:
        return read(*step.parts[take_index(in, step.parts.size(), "a union")].step, column, row);
      default:
        return read_nested(step, column, row);
    }
  }

  void read_absent(const Step::Absent& absent, ColumnWriter& column, std::size_t row) const {
    if (absent.step == nullptr) return column.set_null(row);
    Reader of_default(clock_.zone);
    of_default.begin(absent.fallback);
    of_default.read(*absent.step, column, row);
  }

  /// Calls `visit` to take each item of an array, or each entry of a map.
  template <typename Visit>
  void for_each_item(Visit visit) {
    for (std::int64_t count = take_long(in); count != 0; count = take_long(in)) {
      if (count < 0) take_long(in);  // The block's size.
      const std::uint64_t items = count < 0 ? -static_cast<std::uint64_t>(count) : count;
      if (items > items_left_) throw Malformed(fmt::format("the value is too short for {} items", items));
      items_left_ -= items;
      for (std::uint64_t item = 0; item < items; ++item) visit();
    }
  }

  ByteReader in{{}};

 private:
  [[gnu::noinline]] ByteReader skipped_nested(ByteReader rest, const Node& node, int depth) {
    check_depth(depth);
    for (const Member& member : node.members) rest = skipped(rest, *member.type, depth + 1);
    if (node.form == Form::Record) return rest;
    in = rest;
    for_each_item([&] {
      if (node.form == Form::Map) take_sized(in);
      in = skipped(in, *node.parts[0], depth + 1);
    });
    return in;
  }

  bool take_boolean() {
    const std::uint8_t byte = in.byte();
    if (byte > 1) throw Malformed(fmt::format("the value holds {} for a boolean", byte));
    return byte == 1;
  }

  void read_integer(const Node& node, ColumnWriter& column, std::size_t row) {
    const std::int64_t number = take_long(in);
    if (node.form == Form::Int && number != static_cast<std::int32_t>(number)) {
      throw Malformed("the value holds an int of more than 32 bits");
    }
    node.logical.counts_ticks() ? clock_.store(node.logical, column, row, number) : store_integer(column, row, number);
  }

  void read_bytes(const Node& node, ColumnWriter& column, std::size_t row) {
    const std::string_view bytes = node.size ? in.take(*node.size) : take_sized(in);
    if (!node.column_type || column.type().kind == Kind::Binary) return store_text(column, row, bytes);
    store_decimal_bytes(column, row, bytes, node.logical.scale);
  }

  void read_nested(const Step& step, ColumnWriter& column, std::size_t row) {
    const Node& node = *step.writer;
    const Kind kind = column.type().kind;
    if (node.form == Form::Record && kind == Kind::Struct) {
      ByteReader rest = in;
      for (const Step::Part& field : step.parts) {
        if (field.step != nullptr && column.child(field.target).is_read()) {
          in = rest;
          read(*field.step, column.child(field.target), row);
          rest = in;
        } else {
          rest = skipped(rest, *field.writer, 0);
        }
      }
      in = rest;
      for (const Step::Absent& absent : step.absent) {
        if (column.child(absent.target).is_read()) read_absent(absent, column.child(absent.target), row);
      }
    } else if (node.form == Form::Record && node.members.empty()) {
      store_boolean(column, row, true);
    } else if (node.logical.meaning == Meaning::VariableScaleDecimal) {
      const std::int64_t scale = take_long(in);
      store_decimal_bytes(column, row, take_sized(in), scale);
    } else if (column.type().is_text()) {
      store_text(column, row, json_text(node));
    } else if (step.parts.empty()) {
      throw BadValue(fmt::format("an Avro {} is not a valid {}", node.form_name(), column.type().name()));
    } else if (kind == Kind::Array) {
      column.begin_items(row);
      for_each_item([&] { read(*step.parts[0].step, column.child(0), column.add_item(row)); });
    } else {
      MapFiller map(column, row);
      for_each_item([&] {
        const std::string_view key = take_sized(in);
        if (!column.projection().has_key(key)) return skip(*node.parts[0]);
        const std::size_t item = map.entry(key).first;
        store_text(column.child(0), item, key);
        read(*step.parts[0].step, column.child(1), item);
      });
    }
  }

  /// Takes a value, and spells it as JSON. A scalar is spelt as a column of its type would be.
  std::string json_text(const Node& node);
  void print(const Node& node, int depth, std::string& out);
  void print_scalar(const Node& node, std::string& out);

  Clock clock_;
  std::uint64_t items_left_ = 0;
  /// A STRING and a BINARY column, in which `print_scalar` converts values. Made when it is first needed.
  std::unique_ptr<Batch> cells_;
  std::size_t cells_used_ = 0;
};

}  // namespace dipper::formats::avro
