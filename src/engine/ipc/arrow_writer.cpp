// The tables and their fields are those of Schema.fbs, Message.fbs and File.fbs in Arrow's specification.
#include "engine/ipc/arrow_writer.h"

#include <duckdb/common/arrow/arrow.hpp>

#include <array>
#include <bit>
#include <map>
#include <span>

#include "common/error.h"
#include "common/finally.h"
#include "common/strings/text.h"
#include "engine/arrow.h"
#include "engine/ipc/flat_table.h"

namespace dipper::engine {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::int64_t kArrowVersion5 = 4;
constexpr std::string_view kArrowPadding = "\0\0\0\0\0\0\0\0"sv;
constexpr std::string_view kArrowSignature = "ARROW1\0\0"sv;

/// The members of the unions `MessageHeader` and `Type`.
enum class ArrowMessage : std::uint8_t { Schema = 1, RecordBatch = 3 };
enum class ArrowType : std::uint8_t {
  Null = 1,
  Int = 2,
  FloatingPoint = 3,
  Binary = 4,
  Utf8 = 5,
  Bool = 6,
  Decimal = 7,
  Date = 8,
  Timestamp = 10,
  List = 12,
  Struct = 13,
  Map = 17,
  Duration = 18,
};

/// A column's type, or that of one of its parts.
struct ArrowField {
  explicit ArrowField(const ArrowSchema& schema) {
    read_format(schema.format);
    std::vector<FlatTable> tables;
    for (const ArrowSchema* child : std::span(schema.children, schema.n_children)) {
      tables.push_back(children.emplace_back(*child).table);
    }
    table.text(0, schema.name != nullptr ? schema.name : "")
        .number(1, (schema.flags & ARROW_FLAG_NULLABLE) != 0 ? 1 : 0);
    table.number(2, static_cast<std::int64_t>(type)).table(3, details).tables(5, tables);
  }

  /// Takes the formats of Arrow's C interface that `export_schema` gives.
  void read_format(std::string_view format) {
    constexpr std::int64_t kMicroseconds = 2;
    using enum ArrowType;
    static const std::map<std::string_view, std::pair<ArrowType, std::int64_t>> kFormats{
        {"n", {Null, 0}},           {"b", {Bool, 1}},        {"c", {Int, 8}},
        {"s", {Int, 16}},           {"i", {Int, 32}},        {"l", {Int, 64}},
        {"u", {Utf8, 0}},           {"z", {Binary, 0}},      {"f", {FloatingPoint, 32}},
        {"g", {FloatingPoint, 64}}, {"d", {Decimal, 128}},   {"tdD", {Date, 32}},
        {"tsu", {Timestamp, 64}},   {"tDu", {Duration, 64}}, {"+l", {List, 0}},
        {"+s", {Struct, 0}},        {"+m", {Map, 0}}};
    const std::size_t colon = std::min(format.find(':'), format.size());
    const std::string_view parameters = format.substr(std::min(colon + 1, format.size()));
    std::tie(type, bits) = kFormats.at(format.substr(0, colon));
    if (type == Int) details.number(0, bits).number(1, 1);
    if (type == FloatingPoint) details.number(0, bits / 32);
    if (type == Date) details.number(0, 0);
    if (type == Timestamp || type == Duration) details.number(0, kMicroseconds);
    if (type == Timestamp && !parameters.empty()) details.text(1, parameters);
    if (type != Decimal) return;
    const std::vector<std::string_view> numbers = split(parameters, ',');
    details.number(0, parse_number<int>(numbers.at(0)).value()).number(1, parse_number<int>(numbers.at(1)).value());
  }

  ArrowType type = ArrowType::Null;
  /// The width of a value, or 0 unless it is fixed.
  std::int64_t bits = 0;
  FlatTable details;
  FlatTable table;
  std::vector<ArrowField> children;
};

/// The arrays of one batch, depth first.
struct ArrowBody {
  void add(const ArrowField& field, const ArrowArray& array) {
    using enum ArrowType;
    nodes.insert(nodes.end(), {array.length, field.type == Null ? array.length : array.null_count});
    if (field.type == Null) return;
    add_buffer(array.buffers[0], array.null_count == 0 ? 0 : (array.length + 7) / 8);
    if (field.bits > 0) add_buffer(array.buffers[1], ((array.length * field.bits) + 7) / 8);
    if (field.bits == 0 && field.type != Struct) {
      static constexpr std::int32_t kNoItems = 0;
      const auto* offsets = array.length == 0 ? &kNoItems : static_cast<const std::int32_t*>(array.buffers[1]);
      add_buffer(offsets, (array.length + 1) * static_cast<std::int64_t>(sizeof *offsets));
      if (field.type == Utf8 || field.type == Binary) add_buffer(array.buffers[2], offsets[array.length]);
    }
    add_children(field, array);
  }

  void add_children(const ArrowField& field, const ArrowArray& array) {
    for (std::size_t index = 0; index < field.children.size(); ++index) {
      add(field.children[index], *array.children[index]);
    }
  }

  void add_buffer(const void* bytes, std::int64_t length) {
    places.insert(places.end(), {size, length});
    parts.emplace_back(static_cast<const char*>(bytes), length);
    parts.push_back(kArrowPadding.substr(0, -length & 7));
    size += length + (-length & 7);
  }

  /// Each array's length and count of NULLs, and each buffer's offset and length.
  std::vector<std::int64_t> nodes;
  std::vector<std::int64_t> places;
  std::vector<std::string_view> parts;
  std::int64_t size = 0;
};

ArrowField arrow_root(const std::vector<Field>& columns) {
  ArrowSchema schema{};
  export_schema(columns, schema);
  const Finally release([&] { schema.release(&schema); });
  return ArrowField(schema);
}

class ArrowWriter {
 public:
  ArrowWriter(const std::vector<Field>& columns, ArrowForm form, const std::function<void(std::string_view)>& write)
      : root_(arrow_root(columns)), is_file_(form == ArrowForm::File), write_(write) {
    std::vector<FlatTable> fields;
    for (const ArrowField& column : root_.children) fields.push_back(column.table);
    schema_.tables(1, fields);
  }

  void add(ArrowBatch& batch) {
    ArrowArray rows{};
    batch.finish(rows);
    const Finally release([&] { rows.release(&rows); });
    ArrowBody body;
    body.add_children(root_, rows);
    begin();
    const std::int64_t start = written_;
    put_message(ArrowMessage::RecordBatch,
                FlatTable().number(0, rows.length).structs(1, body.nodes, 2).structs(2, body.places, 2), body.size);
    if (is_file_) blocks_.insert(blocks_.end(), {start, written_ - start, body.size});
    for (const std::string_view part : body.parts) put(part);
  }

  void finish() {
    begin();
    put_size(-1);
    put_size(0);
    if (!is_file_) return;
    const std::string footer = FlatTable().number(0, kArrowVersion5).table(1, schema_).structs(3, blocks_, 3).finish();
    put(footer);
    put_size(std::ssize(footer));
    put(trim_end(kArrowSignature, kArrowPadding));
  }

 private:
  /// Nothing is written before the first rows, so a query that fails at once leaves no valid stream.
  void begin() {
    if (written_ > 0) return;
    if (is_file_) put(kArrowSignature);
    put_message(ArrowMessage::Schema, schema_, 0);
  }

  void put_message(ArrowMessage kind, const FlatTable& header, std::int64_t body_size) {
    FlatTable message;
    message.number(0, kArrowVersion5).number(1, static_cast<std::int64_t>(kind)).table(2, header).number(3, body_size);
    const std::string bytes = message.finish();
    put_size(-1);
    put_size(std::ssize(bytes));
    put(bytes);
  }

  void put_size(std::int64_t size) {
    const auto bytes = std::bit_cast<std::array<char, 4>>(static_cast<std::int32_t>(size));
    put({bytes.data(), bytes.size()});
  }

  void put(std::string_view bytes) {
    if (!bytes.empty()) write_(bytes);
    written_ += std::ssize(bytes);
  }

  ArrowField root_;
  bool is_file_;
  const std::function<void(std::string_view)>& write_;
  FlatTable schema_;
  std::int64_t written_ = 0;
  /// For a file's index: each batch's offset, and the sizes of its message and its body.
  std::vector<std::int64_t> blocks_;
};

/// The bytes of text in the first rows, since a batch can hold only 2 GiB of one column's.
std::size_t text_bytes(const formats::ColumnReader& column, std::size_t rows) {
  const Type& type = column.type();
  constexpr std::size_t kNestedBytes = 1024;
  if (type.is_nested()) return rows * kNestedBytes;
  std::size_t bytes = 0;
  for (std::size_t row = 0; row < rows && (type.is_text() || type.kind == Kind::Binary); ++row) {
    if (!column.is_null(row)) bytes += column.text(row).size();
  }
  return bytes;
}

}  // namespace

std::uint64_t write_arrow(const std::vector<Field>& columns, RowStream& rows, ArrowForm form, bool is_live,
                          const std::function<void(std::string_view)>& write) {
  constexpr std::size_t kArrowBatchRows = 65'536;
  constexpr std::size_t kArrowBatchBytes = std::size_t{32} << 20;
  ArrowWriter writer(columns, form, write);
  std::uint64_t total = 0;
  for (bool has_more = true; has_more;) {
    const std::unique_ptr<ArrowBatch> batch = ArrowBatch::of(columns);
    std::size_t count = 0;
    for (std::size_t bytes = 0; count < (is_live ? 1 : kArrowBatchRows) && bytes < kArrowBatchBytes;) {
      const std::optional<formats::RowsView> view = rows.next();
      has_more = view.has_value();
      if (!view) break;
      batch->add(view->columns, 0, view->size);
      count += view->size;
      for (const formats::ColumnReader& column : view->columns) bytes += text_bytes(column, view->size);
    }
    if (count > 0) writer.add(*batch);
    total += count;
  }
  writer.finish();
  return total;
}

}  // namespace dipper::engine
