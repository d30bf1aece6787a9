#include "engine/files/avro/scan.h"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/files/avro/schemas.h"
#include "engine/files/text/advice.h"
#include "formats/avro/coders.h"
#include "formats/avro/resolution.h"
#include "formats/vectors/batch.h"
#include "settings/topics.h"

namespace dipper::engine::duck {
namespace {

using formats::avro::Resolution;
using formats::avro::Tree;

struct AvroSplit {
  const lake::DataFile* file = nullptr;
  lake::SyncRange range;
};

lake::SyncedFile::Open opener_of(const lake::Table& table, const lake::DataFile& file) {
  return [&] { return table.open(file); };
}

/// Matches the schemas of one scan's files with the table. Thread-safe.
class AvroMatcher {
 public:
  AvroMatcher(const FilePlan& plan, const Cancellation& cancellation)
      : plan_(plan),
        table_(plan.table()),
        cancellation_(cancellation),
        declared_(declared_avro_schema(table_.layout().definition)),
        zone_(formats::SchemaOptions(table_.layout().definition.properties, /*in_registry=*/false).zone) {}

  /// A table's files tend to have few schemas, so the latest ones stay parsed.
  std::shared_ptr<const Tree> schema(const lake::AvroFile& file) {
    constexpr std::size_t kMostKept = 16;
    const std::scoped_lock lock(mutex_);
    if (const auto known = schemas_.find(file.header().schema); known != schemas_.end()) return known->second;
    if (schemas_.size() == kMostKept) schemas_.clear();
    return schemas_.emplace(file.header().schema, std::make_shared<Tree>(schema_of(file))).first->second;
  }

  [[nodiscard]] std::unique_ptr<formats::avro::DatumDecoder> decoder(const lake::AvroFile& file,
                                                                     const Tree& writer) const {
    formats::avro::ReadOptions options{.allows_more = true, .has_one_record_type = true};
    try {
      options.clock = formats::avro::Clock::of_file(file.header(), zone_);
    } catch (const Error& error) {
      throw file.unreadable(error.what());
    }
    return formats::avro::make_decoder(*writer.root, table_.layout().columns, reader(), options);
  }

  /// For a file that has records. Throws if no such file of the plan has any of the table's columns, and if the file is
  /// to be replaced and has data that the table does not hold.
  void check_fit(const lake::DataFile& file, const Tree& writer) {
    plan_.confirm_columns([&] { return has_column(resolved(writer).row()) || search_for_column(); });
    if (!table_.is_exact()) return;
    if (const std::optional<std::string> field = resolved(writer).dropped_field()) {
      throw Error(ErrorCode::Unsupported,
                  fmt::format("{} has the field {}, which `{}` lacks, so writing it again would lose data",
                              utf8::repair(file.file.path), excerpt(*field), table_.layout().name),
                  Hint{"add that column, or drop its data first with INSERT OVERWRITE"});
    }
  }

  /// Returns true at the first file that has any of the table's columns. If none has, throws unless all are empty.
  bool search_for_column() {
    std::optional<Error> failure;
    for (const lake::DataFile& listed : plan_.files()) {
      cancellation_.check();
      const lake::AvroFile file(opener_of(table_, listed), listed.file.path, lake::kHeaderOnly);
      const std::shared_ptr<const Tree> writer = schema(file);
      if (has_column(resolved(*writer).row())) return true;
      if (!failure && file.has_blocks()) failure = misfit(listed, *writer);
    }
    if (failure) throw Error(*failure);
    return false;
  }

 private:
  [[nodiscard]] const formats::avro::Node* reader() const { return declared_ ? declared_->root : nullptr; }
  [[nodiscard]] Resolution resolved(const Tree& writer) const {
    return {*writer.root, table_.layout().columns, reader(), /*has_one_record_type=*/true};
  }

  [[nodiscard]] Error misfit(const lake::DataFile& file, const Tree& writer) const {
    constexpr std::size_t kMostShown = 10;
    std::vector<std::string> names;
    for (const formats::avro::Member& member : writer.root->members) {
      if (names.size() < kMostShown) names.push_back(excerpt(member.name));
    }
    return {ErrorCode::BadRecord,
            fmt::format("none of the columns of `{}` is in any file that the statement reads; {} has {}",
                        table_.layout().name, utf8::repair(file.file.path),
                        names.empty() ? "no such fields" : join(names, ", ")),
            Hint{"declare the columns under those names, or give the names as aliases in avro.schema.literal"}};
  }

  const FilePlan& plan_;
  const lake::Table& table_;
  const Cancellation& cancellation_;
  std::optional<Tree> declared_;
  /// For files that name no zone.
  formats::TimeZone zone_;

  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Tree>, std::less<>> schemas_;
};

class AvroSplitReader final : public RowSplitReader {
 public:
  AvroSplitReader(const lake::Table& table, const AvroSplit& split, AvroMatcher& matcher,
                  const Cancellation& cancellation)
      : RowSplitReader(table.layout()),
        table_(table),
        listed_(*split.file),
        matcher_(matcher),
        cancellation_(cancellation),
        file_(opener_of(table, listed_), listed_.file.path, split.range),
        schema_(matcher.schema(file_)),
        decoder_(matcher.decoder(file_, *schema_)) {
    if (table.layout().bad_records == lake::Layout::BadRecords::Skip) {
      scratch_.emplace(types_of(table.layout().columns));
    }
  }

  [[nodiscard]] const lake::DataFile& file() const override { return listed_; }

 private:
  std::size_t write_rows(const std::vector<formats::ColumnWriter*>& wanted) override {
    constexpr std::size_t kMaxBatchBytes = std::size_t{16} << 20;
    std::vector<formats::ColumnWriter*> targets = wanted;
    if (scratch_) scratch_->clear();
    for (std::size_t column = 0; scratch_ && column < targets.size(); ++column) {
      if (targets[column] == nullptr) targets[column] = &scratch_->writer(column);
    }
    std::size_t rows = 0;
    for (std::size_t bytes = 0; rows < formats::kBatchRows && (rows == 0 || bytes < kMaxBatchBytes);) {
      if (block_.count == 0 && !next_block()) break;
      decoder_->decode(block_.datums, targets, rows, faults_);
      if (faults_.empty() || keeps_bad()) {
        ++rows;
      } else {
        formats::reopen_all(targets, rows);
      }
      bytes += block_.datums.size() - decoder_->rest().size();
      block_.datums = decoder_->rest();
      if (--block_.count == 0) check_used_up();
    }
    return rows;
  }

  /// Moves to the next block that has records. False at the end.
  bool next_block() {
    while (block_.count == 0) {
      cancellation_.check();
      const std::optional<lake::AvroFile::Block> next = file_.next();
      if (!next) return false;
      block_ = *next;
      if (block_.count == 0) check_used_up();
    }
    if (!std::exchange(is_fit_checked_, true)) matcher_.check_fit(listed_, *schema_);
    return true;
  }

  void check_used_up() const {
    if (block_.datums.empty()) return;
    throw file_.unreadable(fmt::format("the block at byte {} has more bytes than its records need", block_.offset));
  }

  /// Whether a row with faults is kept. Throws if the table allows no such row.
  bool keeps_bad() {
    const formats::Fault fault = std::move(faults_[0]);
    faults_.clear();
    // Nothing tells where the next record starts.
    if (!fault.column) {
      throw file_.unreadable(fmt::format("the block at byte {} is damaged: {}", block_.offset, fault.reason));
    }
    ++table_.counters().bad_records;
    const lake::Layout& layout = table_.layout();
    if (layout.bad_records != lake::Layout::BadRecords::Fail) {
      return layout.bad_records == lake::Layout::BadRecords::Null;
    }
    throw Error(
        ErrorCode::BadRecord,
        fmt::format("bad record in {}, in the block at byte {}: column `{}`: {}", utf8::repair(listed_.file.path),
                    block_.offset, layout.columns[*fault.column].name, fault.reason),
        Hint{fmt::format("give the column a type that holds the value; or {} skips such records, and 'null' "
                         "keeps them",
                         statement_to_set(layout, settings::kBadRecords.key, "skip"))});
  }

  const lake::Table& table_;
  const lake::DataFile& listed_;
  AvroMatcher& matcher_;
  const Cancellation& cancellation_;
  lake::AvroFile file_;
  std::shared_ptr<const Tree> schema_;
  std::unique_ptr<formats::avro::DatumDecoder> decoder_;
  /// What is left of the current block.
  lake::AvroFile::Block block_;
  bool is_fit_checked_ = false;
  std::vector<formats::Fault> faults_;
  /// Receives the columns that the query leaves out, when every column must be checked for bad values.
  std::optional<formats::Batch> scratch_;
};

class AvroSplits final : public SplitSource {
 public:
  explicit AvroSplits(const SplitRequest& request)
      : table_(request.plan.table()),
        cancellation_(request.cancellation),
        matcher_(request.plan, request.cancellation) {
    for (const lake::DataFile& file : request.files) {
      for (const lake::SyncRange& range : lake::sync_ranges(file.file)) splits_.push_back({&file, range});
    }
  }

  [[nodiscard]] std::size_t size() const override { return splits_.size(); }

  [[nodiscard]] std::unique_ptr<SplitReader> open(std::size_t split) override {
    if (splits_[split].range.begin == 0) ++table_.counters().files_read;
    return std::make_unique<AvroSplitReader>(table_, splits_[split], matcher_, cancellation_);
  }

 private:
  const lake::Table& table_;
  const Cancellation& cancellation_;
  AvroMatcher matcher_;
  std::vector<AvroSplit> splits_;
};

}  // namespace

void require_avro_column(const FilePlan& plan, const Cancellation& cancellation) {
  plan.confirm_columns([&] { return AvroMatcher(plan, cancellation).search_for_column(); });
}

std::unique_ptr<SplitSource> start_avro_scan(const SplitRequest& request) {
  return std::make_unique<AvroSplits>(request);
}

}  // namespace dipper::engine::duck
