#include "engine/files/text/format.h"

#include <fmt/format.h>

#include "engine/duck/bridge.h"
#include "engine/files/split_scan.h"
#include "engine/files/text/writer.h"
#include "lake/containers/sequence_file.h"
#include "lake/lines.h"

namespace dipper::engine::duck {
namespace {

class TextEncoder final : public FileEncoder {
 public:
  TextEncoder(duckdb::ClientContext& client, const lake::Layout& layout)
      : layout_(layout),
        types_(logical_types(layout.columns)),
        options_(layout.definition),
        cancellation_(RunningJob::of(client).job.context->cancellation()) {
    if (!options_.is_sequence) return;
    throw Error(
        ErrorCode::Unsupported, fmt::format("`{}` is a SequenceFile table, which Dipper can only read", layout.name),
        Hint{"write to another table, or give new partitions another format with ALTER TABLE ... SET FILEFORMAT"});
  }

  [[nodiscard]] const duckdb::vector<duckdb::LogicalType>& types() const override { return types_; }
  /// Text gains nothing from a large group, and a small one stays in the processor's cache.
  [[nodiscard]] std::size_t group_rows() const override { return STANDARD_VECTOR_SIZE; }

  void convert(duckdb::DataChunk& rows, duckdb::DataChunk& stored) const override {
    while (stored.data.size() < layout_.columns.size()) stored.data.emplace_back(rows.data[stored.data.size()]);
  }

  [[nodiscard]] EncodedGroup encode(RowGroup rows) const override {
    return encode_lines(layout_, options_, *rows, cancellation_);
  }

  [[nodiscard]] std::unique_ptr<FileWriter> open(std::unique_ptr<storage::Writer> file) const override {
    return std::make_unique<TextWriter>(layout_, options_, std::move(file));
  }

 private:
  const lake::Layout& layout_;
  duckdb::vector<duckdb::LogicalType> types_;
  TextOptions options_;
  const Cancellation& cancellation_;
};

class TextFormat final : public FileFormat {
 public:
  TextFormat() : FileFormat({.stored_as = "TEXTFILE", .scan = kTextScan, .bytes_per_value = 10}) {}

  [[nodiscard]] std::vector<Field> columns(const lake::Definition& table) const override {
    return TextOptions(table).line_format->columns();
  }

  [[nodiscard]] bool matches_names(const lake::Definition& table) const override {
    return table.serde.ends_with(".JsonSerDe");
  }

  [[nodiscard]] std::string suffix(const lake::Definition& table, bool /*is_hidden*/) const override {
    return text_suffix(table.properties);
  }

  [[nodiscard]] bool probe(const lake::Table& table, const lake::DataFile& file) const override {
    const TextOptions options(table.layout().definition);
    if (options.is_sequence) {
      const lake::SequenceFile opened([&] { return table.open(file); }, file.file.path, lake::kHeaderOnly);
    } else {
      const lake::Lines opened(table.open(file), file.file.path, {.encoding = options.encoding, .is_glance = true});
    }
    return true;
  }

  void register_scan(duckdb::ExtensionLoader& loader) const override { register_text_scan(loader); }

  [[nodiscard]] const FilePlan& plan_in(const duckdb::FunctionData& data) const override {
    return split_scan_plan(data);
  }

  [[nodiscard]] std::unique_ptr<FileEncoder> encoder(duckdb::ClientContext& client,
                                                     const lake::Layout& layout) const override {
    return guarded([&] { return std::make_unique<TextEncoder>(client, layout); });
  }
};

}  // namespace

const FileFormat& text_format() {
  static const TextFormat kFormat;
  return kFormat;
}

}  // namespace dipper::engine::duck
