#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>
#include <span>

#include "engine/aggregates/arena.h"

namespace dipper::engine {

/// Distinct items in an arena, in the order in which they first came. Zero bytes are an empty set.
///
/// More than a few items are followed by a hash table with twice as many slots. A slot's low bits hold an item's place
/// from 1, and its other bits hold part of the item's hash.
template <typename Items>
class DistinctSet {
 public:
  using Item = Items::Item;

  [[nodiscard]] std::span<const Item> items() const { return {items_, size_}; }
  void prefetch() const { __builtin_prefetch(items_); }

  /// Starts to load what `insert` will read. Returns the item's hash, or 0 if that is not needed yet.
  [[nodiscard]] std::uint64_t prepare(Item item) const {
    if (!is_indexed()) {
      prefetch();
      return 0;
    }
    const std::uint64_t hash = Items::hash(item);
    __builtin_prefetch(&slots()[hash & mask()]);
    return hash;
  }

  /// Prepares for one of some kept items that a loop goes through.
  [[nodiscard]] std::uint64_t prepare(std::span<const Item> kept, std::size_t index) const {
    prefetch_after(kept, index);
    return prepare(kept[index]);
  }

  /// Returns the item's place. The hash may be 0 for unknown. With `is_kept`, the item is already in an arena.
  std::size_t insert(Item item, std::uint64_t hash, bool is_kept, Arena& arena) {
    std::uint32_t* slot = nullptr;
    if (is_indexed()) {
      if (hash == 0) hash = Items::hash(item);
      slot = find(item, hash);
      if (*slot != 0) return (*slot & mask()) - 1;
    } else {
      for (std::size_t place = 0; place < size_; ++place) {
        if (Items::same(items_[place], item)) return place;
      }
    }
    if (size_ == capacity_) {
      grow(arena);
      return insert(item, hash, is_kept, arena);
    }
    items_[size_] = is_kept ? item : Items::keep(item, arena);
    ++size_;
    if (slot != nullptr) *slot = tag(hash) | size_;
    return size_ - 1;
  }

 private:
  static constexpr std::uint32_t kMostSearched = 8;

  [[nodiscard]] bool is_indexed() const { return capacity_ > kMostSearched; }
  [[nodiscard]] std::uint32_t* slots() const { return reinterpret_cast<std::uint32_t*>(items_ + capacity_); }
  [[nodiscard]] std::uint32_t mask() const { return (2 * capacity_) - 1; }
  [[nodiscard]] std::uint32_t tag(std::uint64_t hash) const { return static_cast<std::uint32_t>(hash >> 32) & ~mask(); }

  /// The item's slot, or the empty one where it belongs.
  [[nodiscard]] std::uint32_t* find(Item item, std::uint64_t hash) const {
    for (std::uint64_t index = hash;; ++index) {
      std::uint32_t* slot = &slots()[index & mask()];
      if (*slot == 0 || ((*slot & ~mask()) == tag(hash) && Items::same(items_[(*slot & mask()) - 1], item))) {
        return slot;
      }
    }
  }

  void grow(Arena& arena);

  Item* items_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = 0;
};

/// Calls `prepare(index)` for each index below `count`, and some indexes later `insert(index, hash)` with the hash that
/// it gave, so that the loads from memory overlap.
template <typename Prepare, typename Insert>
void insert_in_blocks(std::size_t count, Prepare prepare, Insert insert) {
  std::array<std::uint64_t, 64> hashes;  // NOLINT(cppcoreguidelines-pro-type-member-init): set before it is read.
  for (std::size_t first = 0; first < count; first += hashes.size()) {
    const std::size_t size = std::min(hashes.size(), count - first);
    for (std::size_t index = 0; index < size; ++index) hashes[index] = prepare(first + index);
    for (std::size_t index = 0; index < size; ++index) insert(first + index, hashes[index]);
  }
}

template <typename Items>
void DistinctSet<Items>::grow(Arena& arena) {
  constexpr std::uint32_t kLarge = 8192;
  constexpr std::uint32_t kMost = 1U << 30;
  if (capacity_ == kMost) throw std::bad_alloc();
  const std::uint32_t factor = capacity_ >= kMostSearched && capacity_ < kLarge ? 4 : 2;
  const std::uint32_t capacity = std::max(capacity_ * factor, kMostSearched / 2);
  const std::size_t slot_count = capacity > kMostSearched ? 2 * std::size_t{capacity} : 0;
  Item* moved = arena.allocate<Item>(capacity, slot_count * sizeof(std::uint32_t));
  std::copy_n(items_, size_, moved);
  items_ = moved;
  capacity_ = capacity;
  if (!is_indexed()) return;
  std::fill_n(slots(), slot_count, 0);
  insert_in_blocks(
      size_, [&](std::size_t place) { return prepare(items(), place); },
      [&](std::size_t place, std::uint64_t hash) {
        *find(items_[place], hash) = tag(hash) | static_cast<std::uint32_t>(place + 1);
      });
}

}  // namespace dipper::engine
