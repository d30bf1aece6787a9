// A metadata table reaches the engine as a temporary file of JSON lines, so its rows take no memory.
#include <mutex>

#include "common/os/spool.h"
#include "engine/files/format.h"
#include "formats/text/printing.h"
#include "formats/vectors/batch.h"
#include "tables/iceberg/metadata_tables.h"

namespace dipper::tables {
namespace {

class SpoolReader final : public storage::Reader {
 public:
  SpoolReader(std::shared_ptr<const Spool> spool, storage::Stamp stamp) : spool_(std::move(spool)), stamp_(stamp) {}

  [[nodiscard]] storage::Stamp stamp() const override { return stamp_; }
  void read(std::uint64_t offset, std::span<char> bytes) const override {
    spool_->read([&](std::string_view all) { all.copy(bytes.data(), bytes.size(), offset); });
  }

 private:
  std::shared_ptr<const Spool> spool_;
  storage::Stamp stamp_;
};

class SpooledRows final : public lake::FileIndex {
 public:
  SpooledRows(std::string name, const MetadataTable& table, std::shared_ptr<const iceberg::TableScan> scan)
      : name_(std::move(name)), table_(table), scan_(std::move(scan)) {}

  [[nodiscard]] std::vector<lake::DataFile> files() const override {
    const std::scoped_lock lock(mutex_);
    if (!spool_) write();
    if (bytes_ == 0) return {};
    return {{{"/" + name_, {bytes_}}, std::make_shared<lake::Partition>()}};
  }
  [[nodiscard]] std::unique_ptr<storage::Reader> open(const lake::DataFile& file) const override {
    return std::make_unique<SpoolReader>(spool_, file.file.stamp);
  }

  // Nothing changes these rows, and no worker reads them.
  [[nodiscard]] std::vector<lake::DataFile> files_with(std::span<const std::int64_t> /*ids*/) const override {
    return {};
  }
  [[nodiscard]] std::shared_ptr<const FileIndex> only(const std::vector<lake::DataFile>& /*files*/) const override {
    throw Error(ErrorCode::Internal, "a metadata table cannot be rewritten");
  }
  [[nodiscard]] Properties carried_settings(const std::vector<lake::DataFile>& /*files*/) const override { return {}; }

 private:
  void write() const {
    constexpr std::size_t kRowsAtOnce = 256;
    auto spool = std::make_shared<Spool>();
    formats::Batch batch({Type::structure(table_.columns(*scan_))});
    std::size_t rows = 0;
    bytes_ = 0;
    const auto flush = [&] {
      std::string lines;
      const formats::RowsView view = batch.view(std::exchange(rows, 0));
      for (std::size_t row = 0; row < view.size; ++row) {
        formats::print_json(lines, view.columns[0], row, {});
        lines += '\n';
      }
      spool->append(lines);
      bytes_ += lines.size();
      batch.clear();
    };
    table_.rows(*scan_, [&](Value::Items row) {
      batch.writer(0).set_value(rows, Value::of_items(std::move(row)));
      if (++rows == kRowsAtOnce) flush();
    });
    flush();
    spool_ = std::move(spool);
  }

  std::string name_;
  const MetadataTable& table_;
  std::shared_ptr<const iceberg::TableScan> scan_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const Spool> spool_;
  mutable std::uint64_t bytes_ = 0;
};

}  // namespace

std::shared_ptr<const lake::Table> metadata_rows(const ReadScope& scope, const std::string& name,
                                                 const MetadataTable& table,
                                                 std::shared_ptr<const iceberg::TableScan> scan) {
  auto layout = engine::layout_of({name, table.columns(*scan), {}, std::string(lake::kJsonSerde)});
  return std::make_shared<lake::Table>(std::move(layout), std::make_shared<SpooledRows>(name, table, std::move(scan)),
                                       std::make_shared<lake::Counters>(), scope.context.notice_once(),
                                       /*is_private=*/true);
}

}  // namespace dipper::tables
