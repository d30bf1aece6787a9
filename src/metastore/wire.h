#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "metastore/record.h"

/// Hive's metastore: the protocol, the table descriptions, and a catalog that is stored in a metastore.
namespace dipper::metastore {

using Names = std::vector<std::string>;
using Records = std::vector<Record>;

/// `kResult` is the reply field that holds the result. `at` is the call field that holds an argument.
template <typename T>
inline constexpr Slot<T> kResult{0};
template <typename T>
constexpr Slot<T> at(std::int16_t place) {
  return {place};
}

/// What a metastore throws. `Other` is MetaException, or any exception that the call does not declare.
enum class Thrown : std::uint8_t { Other, NoSuchObject, AlreadyExists, InvalidObject, InvalidOperation };
/// The exceptions that a metastore method declares, from field 1 on.
std::vector<Thrown> thrown_by(std::string_view method);

/// The fields that Dipper reads or writes, which are the same from Hive 2.3 to 4.
namespace wire {
namespace database {
inline constexpr Slot<std::string> kName{1};
inline constexpr Slot<std::string> kComment{2};
inline constexpr Slot<std::string> kLocation{3};
inline constexpr Slot<Properties> kParameters{4};
inline constexpr Slot<std::string> kOwner{6};
}  // namespace database

namespace table {
inline constexpr Slot<std::string> kName{1};
inline constexpr Slot<std::string> kDatabase{2};
inline constexpr Slot<std::string> kOwner{3};
inline constexpr Slot<std::int32_t> kCreated{4};
inline constexpr Slot<Record> kStorage{7};
inline constexpr Slot<Records> kKeys{8};
inline constexpr Slot<Properties> kParameters{9};
inline constexpr Slot<std::string> kOriginalQuery{10};
inline constexpr Slot<std::string> kExpandedQuery{11};
inline constexpr Slot<std::string> kType{12};
/// Only Hive 4 has this field.
inline constexpr Slot<std::int64_t> kId{25};
}  // namespace table

namespace storage {
inline constexpr Slot<Records> kColumns{1};
inline constexpr Slot<std::string> kLocation{2};
inline constexpr Slot<std::string> kInputFormat{3};
inline constexpr Slot<std::string> kOutputFormat{4};
inline constexpr Slot<std::int32_t> kBuckets{6};
inline constexpr Slot<Record> kSerde{7};
inline constexpr Slot<Names> kBucketColumns{8};
inline constexpr Slot<Records> kSortColumns{9};
inline constexpr Slot<Properties> kParameters{10};
}  // namespace storage

namespace serde {
inline constexpr Slot<std::string> kLibrary{2};
inline constexpr Slot<Properties> kParameters{3};
}  // namespace serde

namespace column {
inline constexpr Slot<std::string> kName{1};
inline constexpr Slot<std::string> kType{2};
inline constexpr Slot<std::string> kComment{3};
}  // namespace column

namespace partition {
inline constexpr Slot<Names> kValues{1};
inline constexpr Slot<std::string> kDatabase{2};
inline constexpr Slot<std::string> kTable{3};
inline constexpr Slot<Record> kStorage{6};
inline constexpr Slot<Properties> kParameters{7};
}  // namespace partition

namespace lock {
// A request, and its components.
inline constexpr Slot<Records> kComponents{1};
inline constexpr Slot<std::string> kUser{3};
inline constexpr Slot<std::string> kHost{4};
inline constexpr Slot<std::string> kAgent{5};
inline constexpr Slot<std::string> kDatabase{3};
inline constexpr Slot<std::string> kTable{4};
inline constexpr Slot<std::int32_t> kOperation{6};
// A response, and an element of `show_locks`.
inline constexpr Slot<std::int64_t> kId{1};
inline constexpr Slot<std::int32_t> kState{2};
inline constexpr Slot<std::string> kShownDatabase{2};
inline constexpr Slot<std::string> kShownTable{3};
inline constexpr Slot<std::string> kShownAgent{13};
// The states.
inline constexpr std::int32_t kAcquired = 1;
inline constexpr std::int32_t kWaiting = 2;
}  // namespace lock
}  // namespace wire

}  // namespace dipper::metastore
