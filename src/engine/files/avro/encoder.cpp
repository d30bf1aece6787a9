#include "engine/files/avro/encoder.h"

#include <fmt/format.h>

#include "common/random_id.h"
#include "common/types/calendar.h"
#include "engine/duck/bridge.h"
#include "engine/files/avro/schemas.h"
#include "engine/functions/cell.h"
#include "formats/avro/coders.h"
#include "formats/schema/variants.h"
#include "settings/avro_files.h"
#include "settings/files.h"

namespace dipper::engine::duck {
namespace {

struct AvroBlocks final : duckdb::PreparedBatchData {
  std::string bytes;
};

std::string avro_codec_of(const Properties& properties) {
  const bool compresses = settings::kAvroCodec.is_given(properties) || settings::kCompressOutput.read(properties);
  return compresses ? std::string(settings::kAvroCodec.read(properties)) : "null";
}

bool is_finer_than_milliseconds(const Cell& cell) {
  const Type& type = cell.type();
  if (!(type.contains(Kind::Timestamp) || type.contains(Kind::Instant)) || cell.is_null()) return false;
  if (!type.is_nested()) return cell.column->integer(cell.row) % calendar::kMicrosPerMilli != 0;
  const bool has_items = type.kind == Kind::Array || type.kind == Kind::Map;
  const std::size_t parts = has_items ? cell.size() : type.fields.size() + (type.kind == Kind::Union ? 1 : 0);
  for (std::size_t index = 0; index < parts; ++index) {
    if (is_finer_than_milliseconds(has_items ? cell.item(index, type.fields.size() - 1) : cell.field(index))) {
      return true;
    }
  }
  return false;
}

class AvroWriter final : public FileWriter {
 public:
  AvroWriter(std::unique_ptr<storage::Writer> file, std::string_view header, std::uint64_t most_bytes)
      : file_(std::move(file)), most_bytes_(most_bytes) {
    append(header);
  }

  void write(EncodedGroup rows) override { append(rows->Cast<AvroBlocks>().bytes); }
  bool is_full() override { return size_ > most_bytes_; }
  void finish() override { file_->finish(); }

 private:
  void append(std::string_view bytes) {
    file_->append(bytes);
    size_ += bytes.size();
  }

  std::unique_ptr<storage::Writer> file_;
  std::uint64_t most_bytes_;
  std::uint64_t size_ = 0;
};

/// All files of one encoder have the same sync marker, so that any of them can take any block.
class AvroFileEncoder final : public FileEncoder {
 public:
  explicit AvroFileEncoder(const lake::Layout& layout)
      : layout_(layout),
        types_(logical_types(layout.columns)),
        codec_(avro_codec_of(layout.definition.properties)),
        sync_(random_id(formats::avro::kSyncBytes)),
        is_schema_derived_(!declared_avro_schema(layout.definition)) {
    const std::string schema = written_avro_schema(layout.definition);
    schema_ = parse_avro_schema(schema);
    Properties metadata = formats::avro::Clock::notes_for_utc();
    metadata.insert({{"avro.schema", schema}, {"avro.codec", codec_}});
    header_ = formats::avro::container_header(metadata, sync_);
  }

  [[nodiscard]] const duckdb::vector<duckdb::LogicalType>& types() const override { return types_; }
  [[nodiscard]] std::size_t group_rows() const override { return std::size_t{4} * STANDARD_VECTOR_SIZE; }

  void convert(duckdb::DataChunk& rows, duckdb::DataChunk& stored) const override {
    while (stored.data.size() < layout_.columns.size()) stored.data.emplace_back(rows.data[stored.data.size()]);
  }

  [[nodiscard]] EncodedGroup encode(RowGroup rows) const override {
    constexpr std::size_t kBlockBytes = std::size_t{128} << 10;
    const std::unique_ptr<formats::Encoder> encoder =
        formats::make_variant_encoder("", formats::avro::make_variants(*schema_.root, layout_.columns, utc_));
    auto blocks = duckdb::make_uniq<AvroBlocks>();
    std::string datums;
    std::int64_t count = 0;
    const auto end_block = [&] {
      check_block_size(datums);
      formats::avro::append_block(blocks->bytes, codec_, std::exchange(count, 0), datums, sync_);
      datums.clear();
    };
    for (duckdb::DataChunk& chunk : rows->Chunks()) {
      std::vector<formats::ColumnReader> readers;
      for (const Field& column : layout_.columns) {
        readers.push_back(reader_of(chunk.data[readers.size()], column.type, chunk.size()));
      }
      if (is_schema_derived_) require_milliseconds(readers, chunk.size());
      for (std::size_t row = 0; row < chunk.size(); ++row) {
        encode_row(*encoder, readers, row, datums);
        ++count;
        if (datums.size() >= kBlockBytes) end_block();
      }
    }
    if (count > 0) end_block();
    return blocks;
  }

  [[nodiscard]] std::unique_ptr<FileWriter> open(std::unique_ptr<storage::Writer> file) const override {
    return std::make_unique<AvroWriter>(std::move(file), header_, layout_.file_bytes);
  }

 private:
  void encode_row(formats::Encoder& encoder, formats::Sources columns, std::size_t row, std::string& out) const {
    try {
      encoder.encode(columns, row, out);
    } catch (const formats::UnfitColumn& bad) {
      throw Error(ErrorCode::InvalidArgument, fmt::format("cannot write the column `{}` of `{}`: {}",
                                                          layout_.columns[bad.column].name, layout_.name, bad.what()));
    }
  }

  /// A schema that is made from the columns has `timestamp-millis`, since Hive knows no other.
  void require_milliseconds(formats::Sources columns, std::size_t rows) const {
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const Field& column = layout_.columns[index];
      if (!column.type.contains(Kind::Timestamp) && !column.type.contains(Kind::Instant)) continue;
      for (std::size_t row = 0; row < rows; ++row) {
        if (!is_finer_than_milliseconds({&columns[index], row})) continue;
        throw Error(ErrorCode::InvalidArgument,
                    fmt::format("the column `{}` of the Avro table `{}` would lose a time's microseconds", column.name,
                                layout_.name),
                    Hint{"give the table an avro.schema.literal: timestamp-micros keeps them, and timestamp-millis "
                         "drops them"});
      }
    }
  }

  /// A codec may make a block somewhat larger, and the block must still be readable.
  void check_block_size(std::string_view datums) const {
    constexpr std::size_t kMostBytes = lake::kMaxBlockBytes / 2;
    if (datums.size() <= kMostBytes) return;
    throw Error(ErrorCode::LimitExceeded,
                fmt::format("the Avro table `{}` cannot hold a row of over {} MiB", layout_.name, kMostBytes >> 20),
                Hint{"use a Parquet table"});
  }

  const lake::Layout& layout_;
  duckdb::vector<duckdb::LogicalType> types_;
  std::string codec_;
  std::string sync_;
  bool is_schema_derived_;
  formats::avro::Tree schema_;
  std::string header_;
  /// The encoders of rows refer to it.
  formats::TimeZone utc_;
};

}  // namespace

std::unique_ptr<FileEncoder> make_avro_encoder(const lake::Layout& layout) {
  return std::make_unique<AvroFileEncoder>(layout);
}

}  // namespace dipper::engine::duck
