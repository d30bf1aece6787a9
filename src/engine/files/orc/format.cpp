#include "engine/files/orc/format.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/duck/bridge.h"
#include "engine/files/orc/file.h"
#include "engine/files/orc/statistics.h"
#include "engine/files/orc/stripe_encoder.h"
#include "engine/files/split_scan.h"
#include "settings/orc.h"

namespace dipper::engine::duck {
namespace orcfile {
namespace {

class OrcWriter final : public FileWriter {
 public:
  OrcWriter(Tail empty, std::uint64_t file_bytes, std::unique_ptr<storage::Writer> file)
      : tail_(std::move(empty)),
        file_bytes_(file_bytes),
        file_(std::move(file)),
        totals_(tail_.column_count, Statistics{.may_have_null = false}) {
    file_->append(kMagic);
  }

  void write(EncodedGroup rows) override {
    auto& stripe = rows->Cast<EncodedStripe>();
    if (stripe.sizes.rows == 0) return;
    file_->append(stripe.bytes);
    stripe.sizes.offset = std::exchange(size_, size_ + stripe.bytes.size());
    tail_.stripes.push_back(stripe.sizes);
    tail_.rows += stripe.sizes.rows;
    std::string& entry = stripe_statistics_.emplace_back();
    for (std::size_t id = 0; id < totals_.size(); ++id) {
      put_bytes(entry, 1, stripe.statistics[id]);
      totals_[id].add(Statistics::parse(stripe.statistics[id]));
    }
  }

  bool is_full() override { return size_ > file_bytes_; }

  void finish() override {
    for (const Statistics& column : totals_) tail_.statistics.push_back(column.message());
    file_->append(tail_.bytes(stripe_statistics_));
    file_->finish();
  }

 private:
  Tail tail_;
  std::uint64_t file_bytes_;
  std::unique_ptr<storage::Writer> file_;
  std::uint64_t size_ = kMagic.size();
  std::vector<Statistics> totals_;
  std::vector<std::string> stripe_statistics_;
};

class OrcEncoder final : public FileEncoder {
 public:
  explicit OrcEncoder(const lake::Layout& layout)
      : layout_(layout),
        types_(logical_types(layout.columns)),
        stripe_rows_(settings::kOrcStripeRows.count(layout.definition.properties)),
        stripes_(guarded([&] { return StripeEncoder(layout); })) {}

  [[nodiscard]] const duckdb::vector<duckdb::LogicalType>& types() const override { return types_; }
  [[nodiscard]] std::size_t group_rows() const override { return stripe_rows_; }

  void convert(duckdb::DataChunk& rows, duckdb::DataChunk& stored) const override {
    while (stored.data.size() < types_.size()) stored.data.emplace_back(rows.data[stored.data.size()]);
  }

  [[nodiscard]] EncodedGroup encode(RowGroup rows) const override { return stripes_.encode(*rows); }

  [[nodiscard]] std::unique_ptr<FileWriter> open(std::unique_ptr<storage::Writer> file) const override {
    return std::make_unique<OrcWriter>(stripes_.empty_tail(), layout_.file_bytes, std::move(file));
  }

 private:
  const lake::Layout& layout_;
  duckdb::vector<duckdb::LogicalType> types_;
  std::size_t stripe_rows_;
  StripeEncoder stripes_;
};

class OrcFormat final : public FileFormat {
 public:
  OrcFormat()
      : FileFormat(
            {.stored_as = "ORC", .scan = kOrcScan, .bytes_per_value = 3, .can_rewrite = true, .has_types = true}) {}

  [[nodiscard]] std::vector<Field> columns(const lake::Definition& table) const override {
    for (const settings::Setting* setting : settings::kOrcSettings) {
      if (const auto value = find_property(table.properties, setting->key)) setting->check(*value);
    }
    writer_options(table.properties);
    for (const Field& column : table.columns) {
      for (const Kind kind : {Kind::Void, Kind::YearMonthInterval, Kind::DayTimeInterval}) {
        if (!column.type.contains(kind)) continue;
        throw Error(ErrorCode::WrongType,
                    fmt::format("ORC has no type for the column `{}`, which is {}", column.name, column.type.name()),
                    Hint{"CAST it to another type, such as STRING"});
      }
    }
    return table.columns;
  }

  [[nodiscard]] bool matches_names(const lake::Definition& table) const override {
    return !settings::kOrcByPosition.read(table.properties);
  }

  [[nodiscard]] std::string suffix(const lake::Definition& /*table*/, bool is_hidden) const override {
    return is_hidden ? "" : ".orc";
  }

  void register_scan(duckdb::ExtensionLoader& loader) const override { orcfile::register_scan(loader); }

  [[nodiscard]] const FilePlan& plan_in(const duckdb::FunctionData& data) const override {
    return split_scan_plan(data);
  }

  [[nodiscard]] std::unique_ptr<FileEncoder> encoder(duckdb::ClientContext& /*client*/,
                                                     const lake::Layout& layout) const override {
    return std::make_unique<OrcEncoder>(layout);
  }

  [[nodiscard]] Type stored_type(duckdb::ClientContext& client, std::unique_ptr<storage::Reader> file,
                                 const std::string& column) const override {
    const std::vector<Field> stored = columns_in(client, std::move(file), "a hidden file of the table");
    const auto found = std::ranges::find(stored, column, &Field::name);
    if (found != stored.end()) return found->type;
    throw Error(ErrorCode::UnknownName, fmt::format("a hidden file of the table has no column `{}`", column));
  }

  [[nodiscard]] std::vector<Field> columns_in(duckdb::ClientContext& /*client*/, std::unique_ptr<storage::Reader> file,
                                              const std::string& path) const override {
    const OpenFile open(std::move(file), path);
    const StoredColumn& root = open.tail().root;
    root.for_each([&](const StoredColumn& column) {
      if (column.id == 0 || column.kind != orc::STRUCT || !column.parts.empty()) return;
      throw Error(ErrorCode::Unsupported, fmt::format("{} has a struct without fields", utf8::repair(path)),
                  Hint{"declare its other columns with CREATE EXTERNAL TABLE"});
    });
    std::vector<Field> found;
    for (const StoredColumn& column : root.parts) found.push_back({column.name, column.type()});
    return found;
  }
};

}  // namespace
}  // namespace orcfile

const FileFormat& orc_format() {
  static const orcfile::OrcFormat kFormat;
  return kFormat;
}

}  // namespace dipper::engine::duck
