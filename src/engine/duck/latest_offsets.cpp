#include "engine/duck/latest_offsets.h"

#include <duckdb/common/types/column/column_data_collection.hpp>
#include <duckdb/storage/buffer_manager.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "engine/duck/bridge.h"

namespace dipper::engine::duck {
namespace {

using Place = std::pair<std::int32_t, std::int64_t>;

/// Pages of offsets that DuckDB moves to disk when memory is short.
class SpillingOffsets final : public scan::OffsetList {
 public:
  explicit SpillingOffsets(duckdb::BufferManager& buffers) : offsets_(buffers, {duckdb::LogicalType::BIGINT}) {
    page_.Initialize(duckdb::Allocator::DefaultAllocator(), offsets_.Types());
  }

  /// In order.
  void add(const Place& place) {
    // Reading on through this many offsets is quicker than another request.
    constexpr std::int64_t kShortGap = 8192;
    const auto [partition, offset] = place;
    if (ranges_.empty() || ranges_.back().partition != partition || offset - ranges_.back().offsets.end > kShortGap) {
      ranges_.push_back({partition, {offset, offset}});
    }
    ranges_.back().offsets.end = offset + 1;
    if (page_.size() == 0 || pages_.back().last.first != partition) {
      end_page();
      pages_.push_back({place, offsets_.Count()});
    }
    pages_.back().last = place;
    duckdb::FlatVector::GetData<std::int64_t>(page_.data[0])[page_.size()] = offset;
    page_.SetCardinality(page_.size() + 1);
    if ((offsets_.Count() + page_.size()) % STANDARD_VECTOR_SIZE == 0) end_page();
  }

  /// Returns ranges that hold all the offsets.
  std::vector<kafka::Split> finish() {
    end_page();
    return std::move(ranges_);
  }

  [[nodiscard]] std::vector<std::int64_t> from(std::int32_t partition, std::int64_t offset) const override {
    const auto page = std::ranges::lower_bound(pages_, Place{partition, offset}, {}, &Page::last);
    if (page == pages_.end() || page->last.first != partition) return {};
    const std::size_t size = (page + 1 == pages_.end() ? offsets_.Count() : page[1].first_row) - page->first_row;
    const std::scoped_lock lock(mutex_);
    page_.Reset();
    offsets_.FetchChunk(page->first_row / STANDARD_VECTOR_SIZE, page_);
    const auto* first =
        duckdb::FlatVector::GetData<std::int64_t>(page_.data[0]) + (page->first_row % STANDARD_VECTOR_SIZE);
    return {std::lower_bound(first, first + size, offset), first + size};
  }

 private:
  /// One partition's part of one of the collection's chunks, which are all full but the last.
  struct Page {
    Place last;
    std::size_t first_row;
  };

  void end_page() {
    if (page_.size() > 0) offsets_.Append(page_);
    page_.Reset();
  }

  duckdb::ColumnDataCollection offsets_;
  std::vector<Page> pages_;
  std::vector<kafka::Split> ranges_;
  mutable std::mutex mutex_;
  mutable duckdb::DataChunk page_;
};

}  // namespace

void keep_latest_per_key(scan::Plan& plan, duckdb::ClientContext& client) {
  using scan::Metadata;
  const std::shared_ptr<scan::Context> context = RunningJob::of(client).job.context;
  const auto successors = std::make_shared<scan::Plan>(plan.of_successors(*context));
  duckdb::Connection connection(*client.db);
  RunningJob::of(*connection.context).job = {{.topics = {{successors->table, successors}}}, context};
  const auto result = connection.SendQuery(
      fmt::format("SELECT c{1}, max(c{2}) FROM {3}(0) GROUP BY c{1}, c{0}, CASE WHEN c{0} IS NULL THEN c{2} END "
                  "ORDER BY 1, 2",
                  plan.table->index_of(Metadata::Key), plan.table->index_of(Metadata::Partition),
                  plan.table->index_of(Metadata::Offset), kTopicScan));
  const auto latest = std::make_shared<SpillingOffsets>(duckdb::BufferManager::GetBufferManager(client));
  for (duckdb::unique_ptr<duckdb::DataChunk> rows; !result->HasError() && (rows = result->Fetch());) {
    context->cancellation().check();
    for (std::size_t row = 0; row < rows->size(); ++row) {
      latest->add({duckdb::FlatVector::GetData<std::int32_t>(rows->data[0])[row],
                   duckdb::FlatVector::GetData<std::int64_t>(rows->data[1])[row]});
    }
  }
  if (result->HasError()) throw to_error(result->GetErrorObject());
  const std::vector<kafka::Split> holding = latest->finish();
  if (plan.table->prunes()) plan.ranges = scan::without(plan.ranges, scan::without(plan.ranges, holding));
  plan.latest = latest;
}

}  // namespace dipper::engine::duck
