// A text table's splits.
#include <mutex>

#include "engine/files/split_scan.h"
#include "engine/files/text/format.h"
#include "engine/files/text/reader.h"

namespace dipper::engine::duck {
namespace {

class TextSource final : public SplitSource {
 public:
  explicit TextSource(const SplitRequest& request)
      : table_(request.plan.table()),
        cancellation_(request.cancellation),
        options_(table_.layout().definition),
        splits_(text_splits(options_, request.files)) {}

  [[nodiscard]] std::size_t size() const override { return splits_.size(); }

  [[nodiscard]] std::unique_ptr<SplitReader> open(std::size_t split) override {
    if (splits_[split].begin == 0) ++table_.counters().files_read;
    return std::make_unique<Reader>(*this, splits_[split]);
  }

 private:
  class Reader final : public RowSplitReader {
   public:
    Reader(TextSource& source, const TextSplit& split)
        : RowSplitReader(source.table_.layout()),
          source_(source),
          reader_(source.table_, source.options_, split, source.cancellation_) {}

    [[nodiscard]] const lake::DataFile& file() const override { return reader_.file(); }

   private:
    /// Before it gives rows that do not fit the table, it makes sure that some row of the scan does, because a LIMIT
    /// may end the scan early.
    std::size_t write_rows(const std::vector<formats::ColumnWriter*>& targets) override {
      const std::size_t rows = reader_.fill(targets);
      if (reader_.is_misfit()) source_.require_fit();
      reader_.remark();
      return rows;
    }

    TextSource& source_;
    TextReader reader_;
  };

  void require_fit() {
    const std::scoped_lock lock(mutex_);
    if (!has_searched_) misfit_ = TextReader::search_fit(table_, options_, splits_, cancellation_);
    has_searched_ = true;
    if (misfit_) throw Error(*misfit_);
  }

  const lake::Table& table_;
  const Cancellation& cancellation_;
  TextOptions options_;
  std::vector<TextSplit> splits_;

  /// The splits are searched for a row that fits only once. `misfit_` is the outcome.
  std::mutex mutex_;
  bool has_searched_ = false;
  std::optional<Error> misfit_;
};

}  // namespace

void register_text_scan(duckdb::ExtensionLoader& loader) {
  const auto start = [](const SplitRequest& request) -> std::unique_ptr<SplitSource> {
    return std::make_unique<TextSource>(request);
  };
  register_split_scan(loader, {.name = kTextScan, .start = start});
}

}  // namespace dipper::engine::duck
