// INSERT into Kafka tables.
#include <algorithm>

#include "scan/topic_writer.h"
#include "tables/topic/topic.h"

namespace dipper::tables {
namespace {

using hiveql::Insert;

class TopicSink final : public TableSink {
 public:
  TopicSink(const WriteScope& scope, InsertQueries& queries) : scope_(scope), queries_(queries) {}

  void add(const Insert& insert, catalog::Table table) override {
    const scan::Table& topic = *topics_.emplace_back(compile_topic(scope_, table));
    const engine::ColumnMapping mapping = column_mapping(insert, topic);
    writes_.push_back({topic, [this, index = rows_.size()] { return next_rows(index); }, gives_values(mapping, topic)});
    rows_.push_back(queries_.translate(insert, mapping));
  }

  std::uint64_t commit() override {
    execution::Context& context = scope_.context;
    scope_.snapshots.topics().keep_order();
    queries_.read_shared();
    stream_ = scope_.executor.run(std::move(rows_[0]));
    return scan::write_topics(writes_, context.instance.home() / "writers", context.instance.clusters(),
                              context.notice_once(), context.cancellation);
  }

 private:
  /// A connection runs one query at a time, so each INSERT's query starts when the writer first asks for its rows.
  std::optional<formats::RowsView> next_rows(std::size_t index) {
    if (std::exchange(running_, index) != index) {
      stream_.reset();
      stream_ = scope_.executor.run(std::move(rows_[index]));
    }
    return stream_->next();
  }

  const WriteScope& scope_;
  InsertQueries& queries_;
  std::vector<std::shared_ptr<const scan::Table>> topics_;
  std::vector<scan::TopicWrite> writes_;
  std::vector<engine::Translation> rows_;
  std::size_t running_ = 0;
  std::unique_ptr<engine::RowStream> stream_;
};

}  // namespace

engine::ColumnMapping column_mapping(const Insert& insert, const scan::Table& topic) {
  if (insert.overwrite || !insert.partition.empty()) {
    throw Error(ErrorCode::Unsupported,
                insert.overwrite ? "a Kafka table takes no INSERT OVERWRITE, because records cannot be replaced"
                                 : "a Kafka table takes no PARTITION clause",
                Hint{insert.overwrite ? "write INSERT INTO" : "give `__partition` as a column"}, insert.table.position);
  }
  engine::ColumnMapping mapping{topic.columns()};
  mapping.columns.resize(topic.declared_count() + scan::kWritableMetadata);
  mapping.given = listed_columns(insert, mapping.columns, topic.declared_count() + scan::kVisibleMetadata);
  return mapping;
}

bool gives_values(const engine::ColumnMapping& mapping, const scan::Table& topic) {
  return std::ranges::count(mapping.given, topic.index_of(scan::Metadata::Value)) > 0;
}

std::unique_ptr<TableSink> topic_sink(const WriteScope& scope, InsertQueries& queries,
                                      const std::vector<catalog::Table>& /*targets*/) {
  return std::make_unique<TopicSink>(scope, queries);
}

}  // namespace dipper::tables
