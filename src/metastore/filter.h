#pragma once

#include <span>
#include <string>
#include <string_view>

#include "catalog/catalog.h"

/// The metastore's language for filters, such as `(region = "EU" or region = "US") and hour >= 7`.
namespace dipper::metastore {

/// A filter that accepts at least the partitions that pass `test`. Empty if the filter would exclude nothing. Ranges of
/// text are left out unless `with_text_ranges`, because a metastore orders text as its database does.
std::string print_filter(const catalog::KeyTest& test, std::span<const catalog::Column> keys, bool with_text_ranges);
/// Throws InvalidArgument.
catalog::KeyTest parse_filter(std::string_view text, std::span<const catalog::Column> keys);

}  // namespace dipper::metastore
