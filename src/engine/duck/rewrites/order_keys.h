#pragma once

#include <duckdb.hpp>
#include <duckdb/planner/bound_result_modifier.hpp>

#include <compare>
#include <cstdint>
#include <span>

namespace dipper::engine::duck {

/// A row's sort keys as one number, which orders rows as the keys do.
struct PackedKey {
  static constexpr std::size_t kBits = 128;

  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const PackedKey&) const = default;
};

struct Direction {
  bool descending = false;
  bool nulls_first = false;
};

/// The bits that a key of this type takes. More than a PackedKey has if the type cannot be packed.
std::size_t packed_bits(const duckdb::LogicalType& type);
/// Adds a less significant key to each row's.
void pack_key(duckdb::Vector& values, Direction direction, std::span<PackedKey> keys);
/// Sets each row's key to the first bytes of a BLOB that is not NULL, so rows with equal keys may still differ.
void pack_prefix(duckdb::Vector& values, std::span<PackedKey> keys);

}  // namespace dipper::engine::duck
