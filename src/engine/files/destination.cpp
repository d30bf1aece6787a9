#include "engine/files/destination.h"

#include "engine/duck/bridge.h"
#include "engine/files/format.h"
#include "engine/files/iceberg/destination.h"
#include "engine/partition_values.h"

namespace dipper::engine::duck {
namespace {

/// A table whose partitions are folders, and whose keys are the rows' last columns.
class FolderDestination final : public Destination {
 public:
  FolderDestination(duckdb::ClientContext& client, const FileTarget& target)
      : target_(target), encoder_(file_format(target.layout.definition.serde).encoder(client, target.layout)) {}

  [[nodiscard]] const FileEncoder& encoder() const override { return *encoder_; }
  [[nodiscard]] bool is_partitioned() const override { return !target_.layout.keys.empty(); }

  [[nodiscard]] PartitionKeys keys_of(duckdb::DataChunk& rows) const override {
    PartitionKeys keys;
    auto column = rows.data.end() - std::ssize(target_.layout.keys);
    for (const Field& key : target_.layout.keys) {
      keys.columns.push_back(reader_of(keys.vectors.emplace_back(*column++), key.type, rows.size()));
    }
    return keys;
  }

  [[nodiscard]] std::string partition_of(const PartitionKeys& keys, std::size_t row) const override {
    std::vector<Value> values;
    for (const formats::ColumnReader& key : keys.columns) values.push_back(key.value(row));
    return partition_name(values, target_.layout.keys);
  }

  std::unique_ptr<FileWriter> create(const std::string& partition) override {
    return encoder_->open(target_.create(partition));
  }

 private:
  const FileTarget& target_;
  std::unique_ptr<FileEncoder> encoder_;
};

}  // namespace

std::unique_ptr<Destination> Destination::of(duckdb::ClientContext& client, const FileTarget& target) {
  if (target.iceberg != nullptr) return iceberg_destination(client, target.layout, *target.iceberg);
  return std::make_unique<FolderDestination>(client, target);
}

}  // namespace dipper::engine::duck
