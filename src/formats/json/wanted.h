#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "formats/json/key_cache.h"
#include "formats/json/token_index.h"

namespace dipper::formats::json {

/// A place in JSON records that a reader wants, with those inside it. It must not move once a MemberFinder has it.
struct Wanted {
  static constexpr std::size_t kNoMember = SIZE_MAX;

  /// Where the records of a run have it.
  JsonSlot slot{};
  /// Whether an object or an array here is read whole, and not only through what follows.
  bool is_read_whole = false;

  std::vector<Wanted> members;
  /// The index of the member that a key stands for, or kNoMember. It may throw BadValue.
  std::function<std::size_t(TokenIndex::Value key)> member_for;
  /// Lets through the keys for which that does anything else than return kNoMember.
  KeyFilter filter;
  std::optional<KeyCache> known_keys;

  /// Each with its position.
  std::vector<Wanted> elements;
  std::size_t position = 0;
};

}  // namespace dipper::formats::json
