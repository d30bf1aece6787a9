#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "common/buffer.h"
#include "formats/simd/json_tokens.h"

namespace dipper::formats {

/// What stays the same between a topic's JSON records: a graph whose nodes are the scalars that vary, and whose edges
/// are the text between them. A node stands for one place in the nesting, so each way from the start to the end spells
/// a valid object, and following one takes the place of parsing. Optional keys are branches, and arrays are loops.
struct Layout {
  /// A string is long if it often has more than kShortBytes.
  enum class Kind : std::uint8_t { Start, String, LongString, Bare, End };
  static constexpr std::size_t kShortBytes = 31;

  struct Edge {
    /// The strings' quotes are part of it.
    Buffer text;
    std::size_t target = 0;
    /// Whether nearly all records at its node take it.
    bool is_usual = false;
    /// The wanted objects that open within it.
    std::vector<JsonSlot*> objects;
  };

  struct Node {
    Kind kind = Kind::Start;
    /// Null unless the scalar is wanted.
    JsonSlot* slot = nullptr;
    /// They are tried in this order.
    std::vector<Edge> edges;

    /// Room to work in: the records that have come this far.
    std::array<std::uint64_t, kMaxJsonRecords + 1> cursors{};
    std::size_t waiting = 0;
  };

  /// The start comes first. The fewer edges lead backwards, the quicker it is.
  std::vector<Node> nodes;
};

/// Returns a bit for each record that follows the layout, and fills the slots for those, which must start out as 0.
/// It writes tokens from `first_token` on: one for all the objects, and at most two for each slot of each record. The
/// other records' slots are left in any state. `is_strict` checks what `JsonKernels::tokenize_strictly` does.
std::uint64_t match_layout(Layout& layout, std::span<JsonRecord> records, const JsonTokens& tokens,
                           std::size_t first_token, bool is_strict);

}  // namespace dipper::formats
