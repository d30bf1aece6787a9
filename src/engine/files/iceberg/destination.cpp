#include "engine/files/iceberg/destination.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "common/murmur.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "common/types/calendar.h"
#include "engine/duck/bridge.h"
#include "engine/files/iceberg/encoder.h"
#include "iceberg/values.h"

namespace dipper::engine::duck {
namespace {

/// A partition field whose values are not all NULL.
class PartitionColumn {
 public:
  PartitionColumn(const iceberg::PartitionField& field, std::size_t index, const iceberg::Leaf& source)
      : transform_(field.transform), index_(index), source_(source) {}

  /// The field's index in its spec.
  [[nodiscard]] std::size_t index() const { return index_; }

  void add_to(PartitionKeys& keys, duckdb::DataChunk& rows, const lake::Layout& layout) const {
    const std::size_t column = source_.place[0];
    formats::ColumnReader source =
        reader_of(keys.vectors.emplace_back(rows.data[column]), layout.columns[column].type, rows.size());
    for (const std::size_t part : std::span(source_.place).subspan(1)) {
      source = formats::ColumnReader(source.child(part));
    }
    keys.columns.push_back(
        transform_.kind == Step::Identity || source.is_constant() ? source : key_of(source, rows.size(), keys));
    keys.sources.push_back(std::move(source));
  }

  [[nodiscard]] Value value(const formats::ColumnReader& source, std::size_t row) const {
    return transform_.apply(source_.field->type, iceberg::from_hive(*source_.field, source.value(row)));
  }

 private:
  using Step = iceberg::Transform::Kind;

  /// A column that is equal only for rows with the same value, and is cheaper to work out than the value.
  formats::ColumnReader key_of(const formats::ColumnReader& source, std::size_t count, PartitionKeys& keys) const {
    using iceberg::TypeId;
    const TypeId type = source_.field->type.id;
    const bool is_text = type == TypeId::String || type == TypeId::Binary;
    const bool is_whole = source.type().is_integer() || source.type().is_time();
    const std::int64_t size = transform_.size;
    const auto numbers = [&](auto of_row) { return numbers_of(source, count, keys, of_row); };
    if (transform_.kind == Step::Truncate) {
      if (!is_text && source.width() <= sizeof size) {
        return numbers([&](std::size_t row) { return calendar::floor_div(source.integer(row), size); });
      }
      return column_like(source, count, keys, [&](formats::ColumnWriter& out, std::size_t row) {
        if (type != TypeId::String) return out.set_value(row, value(source, row));
        out.borrow_text(row, utf8::prefix(source.text(row), size));
      });
    }
    if (transform_.kind == Step::Bucket) {
      const auto bucket = [&](std::string_view bytes) {
        return (murmur3(bytes, 0) & INT32_MAX) % static_cast<std::uint32_t>(size);
      };
      if (is_text) return numbers([&](std::size_t row) { return bucket(source.text(row)); });
      if (!is_whole) return numbers([&](std::size_t row) { return value(source, row).integer(); });
      return numbers([&](std::size_t row) {
        const std::int64_t number = source.integer(row);
        return bucket({reinterpret_cast<const char*>(&number), sizeof number});
      });
    }
    if (type == TypeId::Date) return source;
    if (transform_.kind != Step::Hour) {
      return numbers([&](std::size_t row) { return calendar::day_of(source.integer(row)); });
    }
    return numbers([&](std::size_t row) { return calendar::floor_div(source.integer(row), calendar::kMicrosPerHour); });
  }

  /// The result is constant if it can be, as it often is for times.
  static formats::ColumnReader numbers_of(const formats::ColumnReader& source, std::size_t count, PartitionKeys& keys,
                                          auto of_row) {
    static const Type kType = Kind::BigInt;
    duckdb::Vector& vector = keys.vectors.emplace_back(duckdb::LogicalType::BIGINT, count);
    const std::span numbers(duckdb::FlatVector::GetData<std::int64_t>(vector), count);
    bool is_constant = true;
    for (std::size_t row = 0; row < count; ++row) {
      if (source.is_null(row)) {
        duckdb::FlatVector::SetNull(vector, row, true);
        is_constant = false;
      } else {
        numbers[row] = of_row(row);
        is_constant = is_constant && numbers[row] == numbers[0];
      }
    }
    if (is_constant) vector.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);
    return reader_of(vector, kType, count);
  }

  /// A column of the source's type, whose rows `set` fills where the source is not NULL.
  static formats::ColumnReader column_like(const formats::ColumnReader& source, std::size_t count, PartitionKeys& keys,
                                           auto set) {
    duckdb::Vector& vector = keys.vectors.emplace_back(logical_type(source.type()), count);
    formats::ColumnWriter out = writer_of(vector, source.type());
    for (std::size_t row = 0; row < count; ++row) source.is_null(row) ? out.set_null(row) : set(out, row);
    return reader_of(vector, source.type(), count);
  }

  const iceberg::Transform& transform_;
  std::size_t index_;
  const iceberg::Leaf& source_;
};

class IcebergDestination final : public Destination {
 public:
  IcebergDestination(duckdb::ClientContext& client, const lake::Layout& layout, iceberg::DataFiles& files)
      : layout_(layout),
        files_(files),
        types_(files.table().partition_types(files.table().spec())),
        encoder_(client, layout, files.table()) {
    const std::vector<iceberg::PartitionField>& fields = files.table().spec().fields;
    for (const iceberg::PartitionField& field : fields) {
      if (field.transform.kind == iceberg::Transform::Kind::Void) continue;
      const auto source = std::ranges::find(encoder_.leaves(), field.source_id,
                                            [](const iceberg::Leaf& leaf) { return leaf.field->id; });
      if (source == encoder_.leaves().end() || source->is_repeated || !field.transform.takes(source->field->type)) {
        throw Error(ErrorCode::Unsupported,
                    fmt::format("Dipper cannot compute the partition field {} of `{}`, whose transform is {}",
                                excerpt(field.name), layout.name, excerpt(field.transform.name())),
                    Hint{"give the table another spec, with ALTER TABLE ... SET PARTITION SPEC"});
      }
      columns_.emplace_back(field, &field - fields.data(), *source);
    }
  }

  [[nodiscard]] const FileEncoder& encoder() const override { return encoder_; }
  [[nodiscard]] bool is_partitioned() const override { return !columns_.empty(); }

  [[nodiscard]] PartitionKeys keys_of(duckdb::DataChunk& rows) const override {
    PartitionKeys keys;
    for (const PartitionColumn& column : columns_) column.add_to(keys, rows, layout_);
    return keys;
  }

  /// The name has a part for each field: `-` for NULL, or else the hex digits of the value as a bound.
  [[nodiscard]] std::string partition_of(const PartitionKeys& keys, std::size_t row) const override {
    std::vector<std::string> parts;
    for (const PartitionColumn& column : columns_) {
      const Value value = column.value(keys.sources[parts.size()], row);
      parts.push_back(value.is_null() ? "-" : to_hex(iceberg::to_bound(types_[column.index()], value)));
    }
    return join(parts, "/");
  }

  std::unique_ptr<FileWriter> create(const std::string& partition) override {
    const std::vector<std::string_view> parts = split(partition, '/');
    iceberg::PartitionValues values(types_.size());
    for (std::size_t part = 0; part < columns_.size(); ++part) {
      const std::size_t index = columns_[part].index();
      if (const auto bytes = from_hex(parts[part])) values[index] = iceberg::from_bound(types_[index], *bytes);
    }
    return encoder_.open_in(files_, std::move(values));
  }

 private:
  const lake::Layout& layout_;
  iceberg::DataFiles& files_;
  std::vector<iceberg::FieldType> types_;
  IcebergEncoder encoder_;
  std::vector<PartitionColumn> columns_;
};

}  // namespace

std::unique_ptr<Destination> iceberg_destination(duckdb::ClientContext& client, const lake::Layout& layout,
                                                 iceberg::DataFiles& files) {
  return std::make_unique<IcebergDestination>(client, layout, files);
}

}  // namespace dipper::engine::duck
