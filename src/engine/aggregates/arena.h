#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

namespace dipper::engine {

/// Memory that is freed all at once, after the last use of the states that point into it. For one thread.
class Arena {
 public:
  static constexpr std::size_t kAlignment = 8;

  virtual ~Arena() = default;

  /// Room for `count` values, and then for `more_bytes`. It is not cleared.
  template <typename T>
  [[nodiscard]] T* allocate(std::size_t count, std::size_t more_bytes = 0) {
    static_assert(alignof(T) <= kAlignment && std::is_trivially_destructible_v<T>);
    const std::size_t bytes = ((count * sizeof(T)) + more_bytes + kAlignment - 1) / kAlignment * kAlignment;
    if (bytes > spare_.size()) spare_ = refill(bytes, std::exchange(spare_, {}).size());
    return reinterpret_cast<T*>(std::exchange(spare_, spare_.subspan(bytes)).data());
  }

 protected:
  /// Takes back the last `unused` bytes that it gave, and gives at least `bytes`.
  virtual std::span<std::byte> refill(std::size_t bytes, std::size_t unused) = 0;
  [[nodiscard]] std::size_t unused() const { return spare_.size(); }

 private:
  std::span<std::byte> spare_;
};

/// How many steps before its use a loop starts to load memory.
inline constexpr std::size_t kPrefetchSteps = 16;

/// Starts to load the bytes of the item that a loop will come to, if items point to any.
template <typename Item>
void prefetch_after(std::span<const Item> items, std::size_t index) {
  if constexpr (!std::is_arithmetic_v<Item>) {
    if (index + kPrefetchSteps < items.size()) __builtin_prefetch(items[index + kPrefetchSteps].data());
  }
}

/// A list of values in an arena. It grows without copying, and joins another in constant time. Zero bytes are an empty
/// list.
template <typename T>
class Chain {
 public:
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Whether the next value starts a chunk.
  [[nodiscard]] bool is_at_seam() const { return last_ == nullptr || last_->size == last_->capacity; }
  void prefetch() const { __builtin_prefetch(last_); }

  void add(T value, Arena& arena) {
    if (is_at_seam()) advance(arena);
    last_->values()[last_->size++] = value;
    ++size_;
  }

  /// Moves the other list's values to the end of this one.
  void take(Chain& other) {
    if (other.size_ == 0) return;
    (last_ == nullptr ? first_ : last_->next) = other.first_;
    last_ = other.last_;
    size_ += other.size_;
    other = {};
  }

  /// Keeps the chunks for later values.
  void clear() {
    for (Chunk* chunk = first_; chunk != nullptr; chunk = chunk->next) chunk->size = 0;
    last_ = first_;
    size_ = 0;
  }

  /// Calls `visit` with each run of values, in order.
  template <typename Visit>
  void for_each_run(Visit visit) const {
    for (Chunk* chunk = first_; chunk != nullptr; chunk = chunk->next) {
      visit(std::span<const T>(chunk->values(), chunk->size));
    }
  }

 private:
  /// Its values follow it.
  struct Chunk {
    T* values() { return reinterpret_cast<T*>(this + 1); }

    Chunk* next;
    std::uint32_t size;
    std::uint32_t capacity;
  };

  void advance(Arena& arena) {
    constexpr std::size_t kFewest = 4;
    constexpr std::size_t kMost = 4096;
    Chunk*& next = last_ == nullptr ? first_ : last_->next;
    if (next == nullptr) {
      const auto capacity = static_cast<std::uint32_t>(std::clamp(size_, kFewest, kMost));
      next = std::construct_at(arena.allocate<Chunk>(1, capacity * sizeof(T)), Chunk{nullptr, 0, capacity});
    }
    last_ = next;
  }

  Chunk* first_ = nullptr;
  Chunk* last_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace dipper::engine
