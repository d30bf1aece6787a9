// An ORC table's splits. Files are cut by their sizes alone, and a split has the rows that lie between its cuts.
#include <duckdb/parallel/task_scheduler.hpp>

#include <algorithm>
#include <deque>
#include <mutex>

#include "engine/files/orc/format.h"
#include "engine/files/orc/stripe_reader.h"

namespace dipper::engine::duck::orcfile {
namespace {

/// Returns true at the first file that has any of the table's columns. If none has, throws unless all are empty.
bool search_for_column(const FilePlan& plan) {
  const lake::Layout& layout = plan.table().layout();
  std::optional<Error> failure;
  for (const lake::DataFile& file : plan.files()) {
    const OpenFile open(plan.table().open(file), file.file.path);
    if (has_declared_column(layout, open.tail().root)) return true;
    if (!failure && open.tail().rows > 0) failure = no_declared_column(layout, file.file.path, open.tail().root);
  }
  if (failure) throw Error(*failure);
  return false;
}

class RangeReader final : public SplitReader {
 public:
  RangeReader(std::shared_ptr<const ScannedFile> file, std::uint64_t begin, std::uint64_t bytes)
      : file_(std::move(file)), begin_(begin), bytes_(bytes) {}

  [[nodiscard]] const lake::DataFile& file() const override { return file_->file; }
  [[nodiscard]] std::int64_t first_row() const override { return static_cast<std::int64_t>(stripe_->first_row()); }

  std::size_t fill(std::span<duckdb::Vector* const> targets) override {
    return reading(file().file.path, [&]() -> std::size_t {
      while (true) {
        if (const std::size_t rows = stripe_ ? stripe_->fill(targets) : 0; rows > 0) return rows;
        stripe_.reset();
        if (next_stripe_ == file_->open.tail().stripes.size()) return 0;
        open_stripe(next_stripe_++);
      }
    });
  }

 private:
  /// A stripe belongs to the split that has its middle. One that is much larger than a split is shared by row groups,
  /// though each split then reads its dictionaries. A remote stripe would be fetched again too, so it is never shared.
  void open_stripe(std::size_t index) {
    const Tail& tail = file_->open.tail();
    const Stripe& stripe = tail.stripes[index];
    const std::uint64_t groups = StripeReader::group_count(tail, stripe);
    const bool is_shared = stripe.bytes() / 2 > bytes_ && !file_->open.bytes().is_remote();
    const auto groups_before = [&](std::uint64_t cut) -> std::uint64_t {
      if (!is_shared) return cut > stripe.offset + (stripe.bytes() / 2) ? groups : 0;
      const Int128 within = std::clamp(cut, stripe.offset, stripe.offset + stripe.bytes()) - stripe.offset;
      return static_cast<std::uint64_t>(within * groups / stripe.bytes());
    };
    const std::uint64_t first = groups_before(begin_);
    const std::uint64_t end = groups_before(begin_ + bytes_);
    if (first == end || stripe.rows == 0) return;
    file_->request.cancellation.check();
    if (file_->may_pass(index)) stripe_ = std::make_unique<StripeReader>(*file_, stripe, first, end);
  }

  std::shared_ptr<const ScannedFile> file_;
  std::uint64_t begin_;
  std::uint64_t bytes_;
  std::size_t next_stripe_ = 0;
  std::unique_ptr<StripeReader> stripe_;
};

class OrcSource final : public SplitSource {
 public:
  explicit OrcSource(const SplitRequest& request) : request_(request) {
    constexpr std::uint64_t kSplitsPerThread = 8;
    std::uint64_t total = 0;
    for (const lake::DataFile& file : request.files) total += file.file.stamp.size;
    const std::uint64_t threads = duckdb::TaskScheduler::GetScheduler(request.client).NumberOfThreads();
    split_bytes_ =
        threads > 1 ? std::clamp<std::uint64_t>(total / (threads * kSplitsPerThread), 512 << 10, 128 << 20) : total;
    for (const lake::DataFile& file : request.files) {
      SharedFile& shared = files_.emplace_back(file);
      for (std::uint64_t begin = 0; begin < file.file.stamp.size; begin += split_bytes_) {
        splits_.push_back({&shared, begin});
        ++shared.splits_left;
      }
    }
  }

  [[nodiscard]] std::size_t size() const override { return splits_.size(); }

  [[nodiscard]] std::unique_ptr<SplitReader> open(std::size_t split) override {
    SharedFile& shared = *splits_[split].file;
    const std::scoped_lock lock(shared.mutex);
    if (!shared.scanned) shared.scanned = open_file(shared.file);
    auto reader = std::make_unique<RangeReader>(shared.scanned, splits_[split].begin, split_bytes_);
    if (--shared.splits_left == 0) shared.scanned.reset();
    return reader;
  }

 private:
  /// A file's tail is read once, and is kept while its splits are read.
  struct SharedFile {
    explicit SharedFile(const lake::DataFile& of) : file(of) {}

    const lake::DataFile& file;
    std::mutex mutex;
    std::shared_ptr<const ScannedFile> scanned;
    std::size_t splits_left = 0;
  };

  struct Split {
    SharedFile* file = nullptr;
    std::uint64_t begin = 0;
  };

  [[nodiscard]] std::shared_ptr<const ScannedFile> open_file(const lake::DataFile& file) const {
    const FilePlan& plan = request_.plan;
    ++plan.table().counters().files_read;
    auto scanned = std::make_shared<const ScannedFile>(request_, file);
    const Tail& tail = scanned->open.tail();
    // A join's keys do not narrow this plan, so they cannot decide whether the statement fails.
    plan.confirm_columns([&] {
      return has_declared_column(plan.table().layout(), tail.root) || (tail.rows > 0 && search_for_column(plan));
    });
    return scanned;
  }

  const SplitRequest& request_;
  std::uint64_t split_bytes_ = 0;
  std::deque<SharedFile> files_;
  std::vector<Split> splits_;
};

}  // namespace

void require_declared_column(const FilePlan& plan) {
  plan.confirm_columns([&] { return search_for_column(plan); });
}

void register_scan(duckdb::ExtensionLoader& loader) {
  const auto start = [](const SplitRequest& request) -> std::unique_ptr<SplitSource> {
    return std::make_unique<OrcSource>(request);
  };
  register_split_scan(loader, {.name = kOrcScan, .start = start, .has_statistics = true});
}

}  // namespace dipper::engine::duck::orcfile
