#include "engine/duck/rewrites/order_keys.h"

#include <duckdb/common/radix.hpp>

#include <array>
#include <cstring>
#include <type_traits>

namespace dipper::engine::duck {
namespace {

/// An unsigned number of the same width that sorts as the value does.
template <typename Number>
std::uint64_t in_order(Number value) {
  if constexpr (std::is_same_v<Number, double>) {
    return duckdb::Radix::EncodeDouble(value);
  } else if constexpr (std::is_same_v<Number, float>) {
    return duckdb::Radix::EncodeFloat(value);
  } else {
    using Bits = std::make_unsigned_t<Number>;
    return static_cast<Bits>(static_cast<Bits>(value) ^ (Bits{1} << ((8 * sizeof value) - 1)));
  }
}

template <typename Number>
void pack_numbers(const duckdb::UnifiedVectorFormat& format, Direction direction, std::span<PackedKey> keys) {
  constexpr int kWidth = 8 * sizeof(Number);
  const std::uint64_t flipped = direction.descending ? UINT64_MAX >> (64 - kWidth) : 0;
  const auto* values = reinterpret_cast<const Number*>(format.data);
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const idx_t at = format.sel->get_index(row);
    const bool is_valid = format.validity.RowIsValid(at);
    __uint128_t bits = (static_cast<__uint128_t>(keys[row].high) << 64) | keys[row].low;
    bits = (bits << 1) | (is_valid == direction.nulls_first ? 1 : 0);
    bits = (bits << kWidth) | (is_valid ? in_order(values[at]) ^ flipped : 0);
    keys[row] = {static_cast<std::uint64_t>(bits >> 64), static_cast<std::uint64_t>(bits)};
  }
}

/// Null for a type that cannot be packed.
auto packer_of(const duckdb::LogicalType& type) -> decltype(&pack_numbers<float>) {
  using enum duckdb::PhysicalType;
  const duckdb::PhysicalType stored = type.InternalType();
  if (stored == BOOL || stored == INT8) return pack_numbers<std::int8_t>;
  if (stored == INT16) return pack_numbers<std::int16_t>;
  if (stored == INT32) return pack_numbers<std::int32_t>;
  if (stored == INT64) return pack_numbers<std::int64_t>;
  if (stored == FLOAT) return pack_numbers<float>;
  return stored == DOUBLE ? pack_numbers<double> : nullptr;
}

}  // namespace

std::size_t packed_bits(const duckdb::LogicalType& type) {
  return 1 + (packer_of(type) != nullptr ? 8 * duckdb::GetTypeIdSize(type.InternalType()) : PackedKey::kBits);
}

void pack_key(duckdb::Vector& values, Direction direction, std::span<PackedKey> keys) {
  duckdb::UnifiedVectorFormat format;
  values.ToUnifiedFormat(keys.size(), format);
  packer_of(values.GetType())(format, direction, keys);
}

void pack_prefix(duckdb::Vector& values, std::span<PackedKey> keys) {
  duckdb::UnifiedVectorFormat format;
  values.ToUnifiedFormat(keys.size(), format);
  const auto* blobs = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(format);
  for (std::size_t row = 0; row < keys.size(); ++row) {
    const duckdb::string_t& blob = blobs[format.sel->get_index(row)];
    std::array<std::uint64_t, 2> words{};
    std::memcpy(words.data(), blob.GetData(), std::min<std::size_t>(blob.GetSize(), sizeof words));
    keys[row] = {__builtin_bswap64(words[0]), __builtin_bswap64(words[1])};
  }
}

}  // namespace dipper::engine::duck
