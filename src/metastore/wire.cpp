#include "metastore/wire.h"

#include <algorithm>
#include <array>

namespace dipper::metastore {

std::vector<Thrown> thrown_by(std::string_view method) {
  using enum Thrown;
  // The first that a method's name begins with.
  static const auto kDeclared = std::to_array<std::pair<std::string_view, std::vector<Thrown>>>({
      {"create_", {AlreadyExists, InvalidObject, Other, NoSuchObject}},
      {"add_partition", {InvalidObject, AlreadyExists, Other}},
      {"alter_database", {Other, NoSuchObject}},
      {"alter_", {InvalidOperation, Other}},
      {"rename_", {InvalidOperation, Other}},
      {"drop_database", {NoSuchObject, InvalidOperation, Other}},
      {"drop_", {NoSuchObject, Other}},
      {"get_databases", {Other}},
      {"get_database", {NoSuchObject, Other}},
      {"get_tables", {Other}},
      {"get_table_objects", {Other}},
      {"get_partition_names_ps", {Other, NoSuchObject}},
      // Hive 2 declares only the one.
      {"get_partition_names", {Other, Other}},
      {"get_partitions_by", {Other, NoSuchObject}},
      {"get_partitions_ps_with", {NoSuchObject, Other}},
      {"get_partitions_ps", {Other, NoSuchObject}},
      {"get_partitions", {NoSuchObject, Other}},
      {"get_", {Other, NoSuchObject}},
      {"", {Other}},
  });
  return std::ranges::find_if(kDeclared, [&](const auto& each) { return method.starts_with(each.first); })->second;
}

}  // namespace dipper::metastore
