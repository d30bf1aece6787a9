#include "engine/files/orc/stripe_encoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/strings/text.h"
#include "engine/duck/bridge.h"
#include "engine/files/orc/batches.h"
#include "engine/files/orc/input.h"
#include "formats/text/numbers.h"
#include "settings/orc.h"

namespace dipper::engine::duck::orcfile {
namespace {

class MemoryOutput final : public orc::OutputStream {
 public:
  [[nodiscard]] std::uint64_t getLength() const override { return bytes.size(); }
  [[nodiscard]] std::uint64_t getNaturalWriteSize() const override { return 64 << 10; }
  [[nodiscard]] const std::string& getName() const override { return name_; }
  void write(const void* more, std::size_t size) override { bytes.append(static_cast<const char*>(more), size); }
  void close() override {}

  std::string bytes;

 private:
  std::string name_ = "a stripe";
};

double fraction(const settings::Text& setting, const Properties& properties, double least, double most) {
  const std::string text = setting.read(properties);
  const std::optional<double> number = formats::parse_double(text);
  if (number && *number >= least && *number <= most) return *number;
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("{} takes a number from {} to {}, not {}", setting.key, least, most, excerpt(text)));
}

/// Adds the scalars at or below the column that `names` chooses. A field's name follows its struct's, after a dot.
void choose_columns(const StoredColumn& column, const std::string& name, const std::set<std::string>& names,
                    bool is_chosen, std::set<std::uint32_t>& ids) {
  is_chosen = is_chosen || names.contains(name);
  if (is_chosen && column.parts.empty()) ids.insert(column.id);
  for (const StoredColumn& part : column.parts) {
    choose_columns(part, name.empty() ? lower(part.name) : name + "." + lower(part.name), names, is_chosen, ids);
  }
}

std::set<std::uint32_t> bloom_filter_columns(const Properties& properties, const StoredColumn& root) {
  const std::string listed = settings::kOrcBloomColumns.read(properties);
  std::set<std::string> names;
  for (const std::string_view name : split(listed, ',')) names.insert(lower(trim(trim(name), "`")));
  names.erase("");
  std::set<std::uint32_t> ids;
  choose_columns(root, "", names, names.contains("*"), ids);
  return ids;
}

}  // namespace

orc::WriterOptions writer_options(const Properties& properties) {
  constexpr std::uint64_t kBufferBytes = 64 << 10;
  constexpr std::uint64_t kLeastStride = 1000;
  const std::uint64_t block_bytes = settings::kOrcCompressSize.count(properties);
  orc::WriterOptions options;
  // The choices of both settings are in the order of the library's numbers.
  options.setCompression(static_cast<orc::CompressionKind>(settings::kOrcCompress.index(properties)))
      .setCompressionStrategy(
          static_cast<orc::CompressionStrategy>(settings::kOrcCompressionStrategy.index(properties)))
      .setCompressionBlockSize(block_bytes)
      .setMemoryBlockSize(block_bytes % kBufferBytes == 0 ? kBufferBytes : block_bytes)
      .setOutputBufferCapacity(kBufferBytes)
      .setStripeSize(INT64_MAX)
      .setRowIndexStride(std::max(settings::kOrcStride.count(properties), kLeastStride))
      .setDictionaryKeySizeThreshold(fraction(settings::kOrcDictionaryShare, properties, 0, 1))
      .setBloomFilterFPP(fraction(settings::kOrcBloomRate, properties, 1e-9, 0.9))
      .setUseTightNumericVector(true);
  return options;
}

StripeEncoder::StripeEncoder(const lake::Layout& layout)
    : layout_(layout), options_(writer_options(layout.definition.properties)) {
  const Properties& properties = layout.definition.properties;
  const orc::CompressionKind codec = options_.getCompression();
  if (codec == orc::CompressionKind_LZO || codec > orc::CompressionKind_ZSTD) {
    throw Error(ErrorCode::Unsupported,
                fmt::format("Dipper cannot write ORC files with the codec {}", settings::kOrcCompress.read(properties)),
                Hint{"set orc.compress to SNAPPY, ZSTD, ZLIB or LZ4; a table's files may differ in their codecs"});
  }
  tail_ = {.packing = {codec, options_.getCompressionBlockSize()},
           .version = {0, 12},
           .writer = orc::ORC_CPP_WRITER,
           .writer_version = orc::WriterVersion_ORC_135,
           .software_version = ORC_VERSION,
           .stride = options_.getRowIndexStride()};
  tail_.root = StoredColumn::of({"", Type::structure(layout.columns)}, tail_.column_count);
  type_ = library_type(tail_.root);
  type_->getColumnId();  // The library numbers the columns at the first call, which is not thread-safe.

  const std::set<std::uint32_t> chosen = bloom_filter_columns(properties, tail_.root);
  std::set<std::uint64_t> ids;
  for (std::size_t id = 0; id < own_ids_.size(); ++id) {
    if (const std::optional<std::uint32_t> own = own_ids_[id]; own && chosen.contains(*own)) ids.insert(id);
  }
  options_.setColumnsUseBloomFilter(ids);
}

std::unique_ptr<orc::Type> StripeEncoder::library_type(const StoredColumn& column) {
  own_ids_.emplace_back(column.id);
  std::vector<std::unique_ptr<orc::Type>> parts;
  for (const StoredColumn& part : column.parts) parts.push_back(library_type(part));
  if (column.kind == orc::LIST) return orc::createListType(std::move(parts[0]));
  if (column.kind == orc::MAP) return orc::createMapType(std::move(parts[0]), std::move(parts[1]));
  if (column.kind == orc::DECIMAL) return orc::createDecimalType(column.precision, column.scale);
  // These are stored as a STRING is, and their values have their final length.
  if (column.kind == orc::CHAR || column.kind == orc::VARCHAR) return orc::createPrimitiveType(orc::STRING);
  std::unique_ptr<orc::Type> type = orc::createPrimitiveType(column.kind);
  for (std::unique_ptr<orc::Type>& part : parts) {
    column.kind == orc::UNION ? type->addUnionChild(std::move(part)) : type->addStructField("", std::move(part));
  }
  if (column.kind == orc::UNION) {
    own_ids_.emplace_back();
    type->addUnionChild(orc::createStructType());
  }
  return type;
}

std::string StripeEncoder::write_in_zone(duckdb::ColumnDataCollection& rows, int hours_behind) const {
  BoundedPool pool;
  MemoryOutput output;
  orc::WriterOptions options(options_);
  options.setMemoryPool(&pool).setTimezoneName(hours_behind == 0 ? "GMT" : fmt::format("Etc/GMT+{}", hours_behind));
  const std::unique_ptr<orc::Writer> writer = orc::createWriter(*type_, &output, options);
  const std::unique_ptr<orc::ColumnVectorBatch> batch = writer->createRowBatch(formats::kBatchRows);
  BatchFiller filler(hours_behind);
  for (duckdb::DataChunk& chunk : rows.Chunks()) {
    std::vector<formats::ColumnReader> columns;
    for (const Field& column : layout_.columns) {
      columns.push_back(reader_of(chunk.data[columns.size()], column.type, chunk.size()));
    }
    if (!filler.fill(columns, chunk.size(), *batch)) return "";
    writer->add(*batch);
  }
  writer->close();
  return std::move(output.bytes);
}

duckdb::unique_ptr<EncodedStripe> StripeEncoder::encode(duckdb::ColumnDataCollection& rows) const {
  constexpr int kMostHoursBehind = 12;
  auto stripe = duckdb::make_uniq<EncodedStripe>();
  if (rows.Count() == 0) return stripe;
  std::string bytes;
  for (int hours = 0; bytes.empty() && hours <= kMostHoursBehind; ++hours) bytes = write_in_zone(rows, hours);
  if (bytes.empty()) {
    throw Error(
        ErrorCode::Unsupported,
        fmt::format("cannot write `{}`: a stripe of ORC cannot hold times within the last second of each of the "
                    "last 13 hours of 1969",
                    layout_.name),
        Hint{"lower orc.stripe.row.count, or store the table as Parquet"});
  }
  const MemoryReader file(bytes);
  const Tail written = Tail::read(file);
  stripe->sizes = written.stripes.at(0);
  for (std::size_t id = 0; id < own_ids_.size(); ++id) {
    if (own_ids_[id]) stripe->statistics.push_back(written.statistics.at(id));
  }
  if (own_ids_.size() > tail_.column_count) {
    drop_spare_columns(file, written, *stripe);
  } else {
    stripe->bytes = std::move(bytes.erase(0, stripe->sizes.offset));
    stripe->bytes.resize(stripe->sizes.bytes());
  }
  return stripe;
}

void StripeEncoder::drop_spare_columns(const storage::Reader& file, const Tail& written, EncodedStripe& stripe) const {
  const StripeFooter whole = StripeFooter::read(file, written, written.stripes[0]);
  StripeFooter kept{.zone = whole.zone};
  for (Stream stream : whole.streams) {
    if (const std::optional<std::uint32_t> own = own_ids_[stream.column]) {
      stream.column = *own;
      kept.streams.push_back(stream);
      stripe.bytes += read_bytes(file, stream.offset, stream.bytes);
    } else {
      (stream.kind >= orc::StreamKind_ROW_INDEX ? stripe.sizes.index_bytes : stripe.sizes.data_bytes) -= stream.bytes;
    }
  }
  for (std::size_t id = 0; id < own_ids_.size(); ++id) {
    if (own_ids_[id]) kept.encodings.push_back(whole.encodings[id]);
  }
  const std::string footer = tail_.packing.wrap(kept.message());
  stripe.sizes.footer_bytes = footer.size();
  stripe.bytes += footer;
}

}  // namespace dipper::engine::duck::orcfile
