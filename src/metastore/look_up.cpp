#include "metastore/look_up.h"

#include <fmt/format.h>

#include <algorithm>

#include "lake/partition_name.h"
#include "metastore/filter.h"
#include "settings/files.h"

namespace dipper::metastore {

Records tables_in(Client& client, const std::string& database) {
  const std::string subject = fmt::format("the tables of `{}`", database);
  const Names names = client.call("get_all_tables", subject, Record::with(database))[kResult<Names>];
  Records all;
  for (const Names& batch : batches_of(names)) {
    const Record request = Record::with(database, batch, Client::capabilities());
    const Record reply = client.call("get_table_objects_by_name_req", subject, Record::with(request));
    std::ranges::move(reply[kResult<Record>][at<Records>(1)], std::back_inserter(all));
  }
  return all;
}

Records partitions_passing(Client& client, const catalog::Table& table, const catalog::KeyTest& test) {
  const bool with_text_ranges = settings::kMetastoreTextRanges.read(client.settings());
  if (const std::string filter = print_filter(test, table.partition_keys, with_text_ranges); !filter.empty()) {
    // Some metastores refuse a filter on a number or a date, or on a key whose name is a word of their language.
    const auto reply = client.call_unless(Thrown::Other, "get_partitions_by_filter", subject_of(table),
                                          Record::with(table.database, table.name, filter, std::int16_t{kBatch + 1}));
    Records found = reply.value_or(Record())[kResult<Records>];
    if (reply && found.size() <= kBatch) return found;
  }
  // That call has no next page, so a long list is found by its names.
  const Record all = Record::with(table.database, table.name, std::int16_t{-1});
  Names names = client.call("get_partition_names", subject_of(table), all)[kResult<Names>];
  std::erase_if(names, [&](const std::string& name) { return !test.passes(lake::partition_values(name)); });
  return client.partitions_named(table, names);
}

}  // namespace dipper::metastore
