#include "engine/duck/rewrites/first_rows.h"

#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "engine/duck/rewrites/order_keys.h"

namespace dipper::engine::duck {
namespace {

using duckdb::AggregateInputData;
using duckdb::ArenaAllocator;
using duckdb::Load;
using duckdb::Store;
using duckdb::string_t;
using duckdb::UnifiedVectorFormat;
using duckdb::Vector;

/// A kept row: its PackedKey, and then its cells.
using Slot = duckdb::data_ptr_t;

/// A value, then a byte that says whether it is NULL, and for a string then a Room.
struct Cell {
  std::size_t offset = 0;
  std::size_t width = 0;
  bool is_string = false;
};

/// Where a slot keeps a long string. The rows that take the slot later use it again.
struct [[gnu::packed]] Room {
  char* bytes;
  std::uint32_t size;
};

/// With a limit of 1 the only slot follows this, so that it can spill with the group's keys.
struct Group {
  std::uint32_t count;
  std::uint32_t capacity;
  /// The last row in the order is on top.
  Slot* heap;
};

/// The compiler makes a copy of a known size without a call.
void copy_value(void* to, const void* from, std::size_t width) {
  if (width == 8) {
    std::memcpy(to, from, 8);
  } else if (width == 4) {
    std::memcpy(to, from, 4);
  } else if (width == 16) {
    std::memcpy(to, from, 16);
  } else {
    std::memcpy(to, from, width);
  }
}

class Keeper final : public duckdb::FunctionData, public duckdb::AggregateFunctionInfo {
 public:
  explicit Keeper(const FirstRows& request)
      : limit_(request.limit), gives_list_(request.gives_list), has_blob_key_(!FirstRows::can_pack(request.order)) {
    for (const duckdb::BoundOrderByNode& key : request.order) {
      directions_.push_back(
          {key.type == duckdb::OrderType::DESCENDING, key.null_order == duckdb::OrderByNullType::NULLS_FIRST});
    }
    if (has_blob_key_) add_cell(duckdb::LogicalType::BLOB);
    for (const auto& column : request.columns) add_cell(column->return_type);
    slot_bytes_ = duckdb::AlignValue(slot_bytes_);
  }

  static const Keeper& of(const AggregateInputData& input) { return static_cast<const Keeper&>(*input.bind_data); }
  [[nodiscard]] duckdb::unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<Keeper>(*this); }
  [[nodiscard]] bool Equals(const FunctionData& other) const override { return this == &other; }

  [[nodiscard]] std::size_t state_bytes() const { return sizeof(Group) + (limit_ == 1 ? slot_bytes_ : 0); }

  void update(std::span<Vector> inputs, Group* const* groups, idx_t rows, ArenaAllocator& arena) const {
    std::vector<PackedKey> keys(rows);
    if (has_blob_key_) pack_prefix(inputs[0], keys);
    for (std::size_t key = 0; key < directions_.size() && !has_blob_key_; ++key) {
      pack_key(inputs[key], directions_[key], keys);
    }
    const std::span<Vector> columns = inputs.last(cells_.size());
    UnifiedVectorFormat format;
    if (has_blob_key_) columns[0].ToUnifiedFormat(rows, format);
    std::vector<std::pair<Slot, idx_t>> taken;
    taken.reserve(rows);
    for (idx_t row = 0; row < rows; ++row) {
      __builtin_prefetch(groups[std::min(row + kRowsAhead, rows - 1)] + 1);
      const duckdb::data_t* blob =
          has_blob_key_ ? format.data + (format.sel->get_index(row) * sizeof(string_t)) : nullptr;
      if (const Slot slot = offer(*groups[row], keys[row], blob, arena)) taken.emplace_back(slot, row);
    }
    // In the order of the rows, since a later one may have taken the same slot.
    for (std::size_t index = first_column(); index < cells_.size(); ++index) {
      const Cell cell = cells_[index];
      columns[index].ToUnifiedFormat(rows, format);
      for (std::size_t each = 0; each < taken.size(); ++each) {
        const Slot later = taken[std::min(each + kRowsAhead, taken.size() - 1)].first + cell.offset;
        __builtin_prefetch(cell.is_string ? Load<Room>(later + kRoomOffset).bytes : static_cast<void*>(later));
        const idx_t at = format.sel->get_index(taken[each].second);
        put(cell, taken[each].first, format.validity.RowIsValid(at) ? format.data + (at * cell.width) : nullptr, arena);
      }
    }
  }

  void combine(Group& from, Group& to, ArenaAllocator& arena) const {
    for (std::uint32_t index = 0; index < from.count; ++index) {
      const Slot row = slot_of(from, index);
      const Slot slot = offer(to, Load<PackedKey>(row), blob_in(row), arena);
      if (slot == nullptr) continue;
      for (const Cell& cell : std::span(cells_).subspan(first_column())) {
        put(cell, slot, row[cell.offset + cell.width] != 0 ? nullptr : row + cell.offset, arena);
      }
    }
  }

  void finish(std::span<Group* const> groups, Vector& result, idx_t offset) const {
    idx_t row = gives_list_ ? duckdb::ListVector::GetListSize(result) : offset;
    std::vector<Slot> slots;
    std::vector<std::int64_t> places;
    for (Group* group : groups) {
      if (gives_list_) duckdb::ListVector::GetData(result)[offset++] = {row + slots.size(), group->count};
      for (std::uint32_t index = 0; index < group->count; ++index) {
        slots.push_back(slot_of(*group, index));
        places.push_back(index + 1);
      }
      std::sort(slots.end() - group->count, slots.end(),
                [this](Slot one, Slot other) { return comes_first(one, other); });
    }
    if (gives_list_) {
      duckdb::ListVector::Reserve(result, row + slots.size());
      duckdb::ListVector::SetListSize(result, row + slots.size());
    }
    auto& fields = duckdb::StructVector::GetEntries(gives_list_ ? duckdb::ListVector::GetEntry(result) : result);
    auto field = fields.begin();
    for (const Cell& cell : std::span(cells_).subspan(first_column())) write(cell, slots, **field++, row);
    std::ranges::copy(places, duckdb::FlatVector::GetData<std::int64_t>(**field) + row);
  }

 private:
  static constexpr std::size_t kRowsAhead = 8;
  static constexpr std::size_t kRoomOffset = sizeof(string_t) + 1;

  void add_cell(const duckdb::LogicalType& type) {
    const Cell& cell = cells_.emplace_back(slot_bytes_, duckdb::GetTypeIdSize(type.InternalType()),
                                           type.InternalType() == duckdb::PhysicalType::VARCHAR);
    slot_bytes_ += cell.width + 1 + (cell.is_string ? sizeof(Room) : 0);
  }

  [[nodiscard]] std::size_t first_column() const { return has_blob_key_ ? 1 : 0; }
  static const duckdb::data_t* blob_in(const duckdb::data_t* slot) { return slot + sizeof(PackedKey); }
  Slot slot_of(Group& group, std::uint32_t index) const {
    return limit_ == 1 ? reinterpret_cast<Slot>(&group + 1) : group.heap[index];
  }

  bool precedes(PackedKey key, const duckdb::data_t* blob, Slot other) const {
    const auto order = key <=> Load<PackedKey>(other);
    return order != 0 || !has_blob_key_ ? order < 0 : Load<string_t>(blob) < Load<string_t>(blob_in(other));
  }
  bool comes_first(Slot one, Slot other) const { return precedes(Load<PackedKey>(one), blob_in(one), other); }

  /// The slot that a row with this key takes, whose columns are yet to be set, or null. Of equal rows, the first stays.
  Slot offer(Group& group, PackedKey key, const duckdb::data_t* blob, ArenaAllocator& arena) const {
    const auto by_order = [this](Slot one, Slot other) { return comes_first(one, other); };
    if (group.count < limit_) {
      add_slot(group, arena);
    } else if (!precedes(key, blob, slot_of(group, 0))) {
      return nullptr;
    } else if (limit_ > 1) {
      std::pop_heap(group.heap, group.heap + group.count, by_order);
    }
    const Slot slot = slot_of(group, group.count - 1);
    Store(key, slot);
    if (has_blob_key_) put(cells_[0], slot, blob, arena);
    if (limit_ > 1) std::push_heap(group.heap, group.heap + group.count, by_order);
    return slot;
  }

  void add_slot(Group& group, ArenaAllocator& arena) const {
    if (limit_ > 1 && group.count == group.capacity) {
      const std::uint32_t capacity = std::min(limit_, std::max(4U, 2 * group.capacity));
      auto* heap = reinterpret_cast<Slot*>(arena.AllocateAligned(capacity * sizeof(Slot)));
      std::copy_n(group.heap, group.count, heap);
      group = {group.count, capacity, heap};
    }
    if (limit_ > 1) group.heap[group.count] = arena.AllocateAligned(slot_bytes_);
    std::fill_n(slot_of(group, group.count++), slot_bytes_, 0);
  }

  /// `value` is null for NULL.
  static void put(const Cell& cell, Slot slot, const duckdb::data_t* value, ArenaAllocator& arena) {
    const duckdb::data_ptr_t place = slot + cell.offset;
    place[cell.width] = value == nullptr ? 1 : 0;
    if (value == nullptr) return;
    if (!cell.is_string || Load<string_t>(value).IsInlined()) return copy_value(place, value, cell.width);
    auto string = Load<string_t>(value);
    auto room = Load<Room>(place + kRoomOffset);
    if (room.size < string.GetSize()) {
      const std::size_t size = std::min<std::size_t>(std::max(string.GetSize(), idx_t{2} * room.size), UINT32_MAX);
      room = {reinterpret_cast<char*>(arena.Allocate(size)), static_cast<std::uint32_t>(size)};
      Store(room, place + kRoomOffset);
    }
    std::memcpy(room.bytes, string.GetData(), string.GetSize());
    string.SetPointer(room.bytes);
    Store(string, place);
  }

  static void write(const Cell& cell, const std::vector<Slot>& slots, Vector& column, idx_t row) {
    for (const Slot slot : slots) {
      const duckdb::data_ptr_t place = column.GetData() + (row * cell.width);
      if (slot[cell.offset + cell.width] != 0) {
        duckdb::FlatVector::SetNull(column, row, true);
      } else if (cell.is_string) {
        Store(duckdb::StringVector::AddStringOrBlob(column, Load<string_t>(slot + cell.offset)), place);
      } else {
        copy_value(place, slot + cell.offset, cell.width);
      }
      ++row;
    }
  }

  std::uint32_t limit_;
  bool gives_list_;
  /// Such a key is also the first cell.
  bool has_blob_key_;
  std::vector<Direction> directions_;
  std::vector<Cell> cells_;
  std::size_t slot_bytes_ = sizeof(PackedKey);
};

Group* const* groups_in(Vector& states, idx_t count) {
  states.Flatten(count);
  return duckdb::FlatVector::GetData<Group*>(states);
}

duckdb::AggregateFunction first_rows(const duckdb::vector<duckdb::LogicalType>& inputs,
                                     const duckdb::LogicalType& result) {
  const auto size = [](const duckdb::AggregateFunction& function) -> idx_t {
    return static_cast<const Keeper&>(*function.function_info).state_bytes();
  };
  const auto start = [](const duckdb::AggregateFunction& /*function*/, duckdb::data_ptr_t state) {
    Store(Group{}, state);
  };
  const auto update = [](Vector* columns, AggregateInputData& input, idx_t count, Vector& states, idx_t rows) {
    Keeper::of(input).update({columns, count}, groups_in(states, rows), rows, input.allocator);
  };
  const auto combine = [](Vector& from, Vector& to, AggregateInputData& input, idx_t count) {
    Group* const* sources = groups_in(from, count);
    Group* const* targets = groups_in(to, count);
    for (idx_t index = 0; index < count; ++index) {
      Keeper::of(input).combine(*sources[index], *targets[index], input.allocator);
    }
  };
  const auto finish = [](Vector& states, AggregateInputData& input, Vector& values, idx_t count, idx_t offset) {
    Keeper::of(input).finish({groups_in(states, count), count}, values, offset);
  };
  return {"first_rows", inputs, result,
          size,         start,  update,
          combine,      finish, duckdb::FunctionNullHandling::SPECIAL_HANDLING};
}

}  // namespace

bool FirstRows::can_pack(const duckdb::vector<duckdb::BoundOrderByNode>& order) {
  std::size_t bits = 0;
  for (const duckdb::BoundOrderByNode& key : order) bits += packed_bits(key.expression->return_type);
  return bits <= PackedKey::kBits;
}

bool FirstRows::can_hold(const duckdb::LogicalType& type) { return !type.IsNested(); }

Terms::value_type FirstRows::call() {
  auto keeper = duckdb::make_uniq<Keeper>(*this);
  duckdb::child_list_t<duckdb::LogicalType> fields;
  Terms inputs;
  for (duckdb::BoundOrderByNode& key : order) inputs.push_back(std::move(key.expression));
  for (auto& column : columns) {
    fields.emplace_back(fmt::format("f{}", fields.size()), inputs.emplace_back(std::move(column))->return_type);
  }
  fields.emplace_back(fmt::format("f{}", fields.size()), duckdb::LogicalType::BIGINT);
  duckdb::vector<duckdb::LogicalType> types;
  for (const auto& input : inputs) types.push_back(input->return_type);
  const duckdb::LogicalType row = duckdb::LogicalType::STRUCT(std::move(fields));
  duckdb::AggregateFunction function = first_rows(types, gives_list ? duckdb::LogicalType::LIST(row) : row);
  function.function_info = duckdb::make_shared_ptr<Keeper>(*keeper);
  return duckdb::make_uniq<duckdb::BoundAggregateExpression>(std::move(function), std::move(inputs), nullptr,
                                                             std::move(keeper), duckdb::AggregateType::NON_DISTINCT);
}

}  // namespace dipper::engine::duck
