// Within one record, each step waits for the one before it, and each optional key is a branch that the processor cannot
// foresee. So all the records at a node take its step together, and are sorted among its edges without a branch.
#include "formats/simd/match_layout.h"

#include <hwy/cache_control.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "formats/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/simd/match_layout.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "formats/simd/json-inl.h"

HWY_BEFORE_NAMESPACE();
namespace dipper::formats::HWY_NAMESPACE {
namespace {

/// A byte's address, times 64, plus its record's index.
using Cursor = std::uint64_t;
constexpr int kRecordBits = 6;
static_assert(kMaxJsonRecords == 1 << kRecordBits);

HWY_INLINE std::size_t record_of(Cursor cursor) { return cursor % kMaxJsonRecords; }
HWY_INLINE const std::uint8_t* byte_of(Cursor cursor) {
  return reinterpret_cast<const std::uint8_t*>(cursor >> kRecordBits);  // NOLINT(performance-no-int-to-ptr)
}
HWY_INLINE Cursor cursor_at(const void* byte, std::size_t record) {
  return (reinterpret_cast<std::uintptr_t>(byte) << kRecordBits) + record;
}

// Most scalars and edges are short, and a shorter vector seldom crosses a cache line.
using ShortTag = hn::CappedTag<std::uint8_t, Layout::kShortBytes + 1>;
constexpr ShortTag kShortTag;
constexpr std::size_t kShortLanes = hn::MaxLanes(kShortTag);

/// The place of the first byte in a vector that passes a test, or else the vector's size.
HWY_INLINE std::size_t first_where(hn::Mask<ShortTag> passes) {
  return std::countr_zero(hn::BitsFromMask(kShortTag, passes) | (Bits{1} << kShortLanes));
}

/// The bytes that end a string, or that make it odd.
template <typename D>
HWY_INLINE hn::Mask<D> string_stops(D tag, hn::Vec<D> bytes) {
  const hn::RebindToSigned<D> signed_tag;
  // With one bit flipped, the quote is the least byte after the control characters.
  const auto flipped = hn::BitCast(signed_tag, hn::Xor(bytes, hn::Set(tag, ' ' ^ '"')));
  return hn::Or(hn::RebindMask(tag, hn::Lt(flipped, hn::Set(signed_tag, ' ' + 1))), hn::Eq(bytes, hn::Set(tag, '\\')));
}

/// The size of the rest of a string that is long, has an escape or is not ASCII. It reaches the record's end if the
/// string is wrong.
HWY_NOINLINE std::size_t odd_string_size(const std::uint8_t* begin, JsonRecord& record, bool is_strict) {
  const std::size_t passed = begin - unsigned_data(record.text);
  const std::string_view rest = record.text.substr(std::min(passed, record.text.size()));
  Bits was_escape = 0;
  Bits any_beyond_ascii = 0;
  const char* paired = nullptr;
  for (std::size_t at = 0; at < rest.size(); at += kBlockBytes) {
    const Block block(begin + at);
    const Bits backslashes = block.equal('\\');
    const Bits escapes = escapes_among(backslashes & ~was_escape);
    const Bits escaped = advance(escapes, was_escape);
    const Bits quotes = block.equal('"') & ~escaped;
    const Bits inside = (quotes - 1) & ~quotes & low_bits(rest.size() - at);
    const Bits beyond_ascii = block.less(0) & inside;
    if ((inside & (block.within(0, ' ' - 1) | (escaped & (beyond_ascii | ~block.among(kEscapable))))) != 0) break;
    if (const Bits letters = escaped & inside & block.equal('u'); is_strict && letters != 0) {
      check_code_points(record, &rest[at], letters, is_strict, paired);
    }
    record.has_escapes |= (backslashes & inside) != 0;
    any_beyond_ascii |= beyond_ascii;
    if (quotes == 0) continue;
    const std::size_t size = at + std::countr_zero(quotes);
    if (any_beyond_ascii != 0 && !simdjson::validate_utf8(rest.substr(0, size))) break;
    return size;
  }
  return rest.size();
}

/// An edge's text, with its first bytes in a register.
class EdgeText {
 public:
  HWY_INLINE explicit EdgeText(const Layout::Edge& edge)
      : text_(unsigned_data(edge.text.view())),
        size_(edge.text.size()),
        head_(hn::LoadU(kShortTag, text_)),
        head_bits_(low_bits(std::min(size_, kShortLanes))) {}

  [[nodiscard]] HWY_INLINE Cursor step() const { return size_ << kRecordBits; }

  /// Takes a cursor before its record's end. A short text may reach past that, which the next step notices.
  template <bool kIsShort>
  [[nodiscard]] HWY_INLINE bool stands_at(Cursor cursor, Cursor end) const {
    const std::uint8_t* const bytes = byte_of(cursor);
    if (kIsShort) return (head_bits_ & ~hn::BitsFromMask(kShortTag, hn::Eq(hn::LoadU(kShortTag, bytes), head_))) == 0;
    if (cursor + step() > end) return false;
    std::size_t at = 0;
    Vector different = hn::Zero(kTag);
    for (; at + kLanes < size_; at += kLanes) {
      different = hn::Or(different, hn::Xor(load(bytes + at), load(text_ + at)));
    }
    different = hn::Or(different,
                       hn::IfThenElseZero(hn::FirstN(kTag, size_ - at), hn::Xor(load(bytes + at), load(text_ + at))));
    return hn::AllTrue(kTag, hn::Eq(different, hn::Zero(kTag)));
  }

 private:
  const std::uint8_t* text_;
  std::size_t size_;
  hn::Vec<ShortTag> head_;
  Bits head_bits_;
};

class Matcher {
 public:
  Matcher(Layout& layout, std::span<JsonRecord> records, const JsonTokens& tokens, std::size_t first_token,
          bool is_strict)
      : nodes_(layout.nodes),
        records_(records),
        tokens_(tokens),
        object_token_(first_token),
        kept_{first_token + 1, is_strict ? tokens.scalars : nullptr},
        is_strict_(is_strict) {}

  Bits run() {
    tokens_.codes[object_token_] = '{';
    Layout::Node& start = nodes_[0];
    for (JsonRecord& record : records_) {
      ends_[start.waiting] = cursor_at(record.text.end(), start.waiting);
      start.cursors[start.waiting] = cursor_at(record.text.begin(), start.waiting);
      ++start.waiting;
      record.is_valid = true;
      record.has_escapes = false;
    }
    // The earliest node goes first, so that records which have parted meet again.
    for (std::size_t index = 0; index < nodes_.size(); index = next_node_) {
      next_node_ = index + 1;
      if (nodes_[index].waiting > 0) visit(nodes_[index]);
    }
    for (std::size_t record = 0; record < records_.size(); ++record) {
      matched_ &= ~(Bits{records_[record].is_valid ? 0U : 1U} << record);
    }
    return !is_strict_ || check_scalars(tokens_.scalars, kept_.scalars - tokens_.scalars) ? matched_ : 0;
  }

 private:
  /// Where the next token and the next scalar to check go. The latter is null unless they are checked.
  struct Kept {
    std::size_t token;
    std::uint8_t* scalars;
  };

  void visit(Layout::Node& node) {
    using enum Layout::Kind;
    const std::span<Cursor> cursors(node.cursors.data(), std::exchange(node.waiting, 0));
    if (node.kind == End) {
      for (const Cursor cursor : cursors) {
        matched_ |= Bits{cursor == ends_[record_of(cursor)] ? 1U : 0U} << record_of(cursor);
      }
      return;
    }
    std::size_t left = 0;
    if (node.kind == Start) left = take<Start>(cursors, nullptr, node.edges[0]);
    if (node.kind == String) left = take<String>(cursors, node.slot, node.edges[0]);
    if (node.kind == LongString) left = take<LongString>(cursors, node.slot, node.edges[0]);
    if (node.kind == Bare) left = take<Bare>(cursors, node.slot, node.edges[0]);
    for (auto edge = node.edges.begin() + 1; edge != node.edges.end() && left > 0; ++edge) {
      left = take<Start>(std::span(left_).first(left), nullptr, *edge);
    }
  }

  /// Passes each record's scalar, unless the kind is Start, and then the edge. Those that have other text there stay at
  /// it in `left_`, and their number is returned.
  template <Layout::Kind kKind>
  std::size_t take(std::span<const Cursor> cursors, JsonSlot* slot, const Layout::Edge& edge) {
    if constexpr (kKind != Layout::Kind::Start) {
      if (slot != nullptr || (kKind == Layout::Kind::Bare && is_strict_)) {
        return take_by_edge<kKind, true>(cursors, slot, edge);
      }
    }
    return take_by_edge<kKind, false>(cursors, slot, edge);
  }

  template <Layout::Kind kKind, bool kKeeps>
  std::size_t take_by_edge(std::span<const Cursor> cursors, JsonSlot* slot, const Layout::Edge& edge) {
    if (edge.text.size() > kShortLanes) return take_as<kKind, kKeeps, false, false>(cursors, slot, edge);
    return edge.is_usual ? take_as<kKind, kKeeps, true, true>(cursors, slot, edge)
                         : take_as<kKind, kKeeps, true, false>(cursors, slot, edge);
  }

  /// Each loop has only the steps that its node and edge need.
  template <Layout::Kind kKind, bool kKeeps, bool kIsShort, bool kIsUsual>
  HWY_NOINLINE std::size_t take_as(std::span<const Cursor> cursors, JsonSlot* slot, const Layout::Edge& edge) {
    Layout::Node& target = nodes_[edge.target];
    const EdgeText text(edge);
    Cursor* const first_taken = target.cursors.data() + target.waiting;
    Cursor* taken = first_taken;
    Cursor* left = left_.data();
    Kept kept = kept_;  // A copy stays in registers.
    for (Cursor cursor : cursors) {
      const std::size_t record = record_of(cursor);
      const Cursor end = ends_[record];
      const std::uint8_t* const scalar = byte_of(cursor);
      hwy::Prefetch(scalar + kPrefetchBytes);
      if (kKind == Layout::Kind::LongString && HWY_UNLIKELY(cursor >= end)) continue;
      const std::size_t size = scalar_size<kKind>(scalar, record);
      cursor += size << kRecordBits;
      if (HWY_UNLIKELY(cursor >= end) || HWY_UNLIKELY(kKind == Layout::Kind::Bare && size == 0)) continue;
      if (kKeeps && HWY_UNLIKELY(!keep<kKind>(scalar, size, record, slot, kept))) continue;
      const bool fits = text.stands_at<kIsShort>(cursor, end);
      if (kIsUsual && HWY_LIKELY(fits)) {
        *taken++ = cursor + text.step();
        continue;
      }
      *left = cursor;
      left += 1 - static_cast<std::size_t>(fits);
      *taken = cursor + text.step();
      taken += static_cast<std::size_t>(fits);
    }
    if (kKeeps) kept_ = kept;
    for (JsonSlot* const object : edge.objects) {
      for (const Cursor cursor : std::span(first_taken, taken)) {
        if (std::exchange((*object)[record_of(cursor)], object_token_) != 0) {
          records_[record_of(cursor)].is_valid = false;
        }
      }
    }
    target.waiting += taken - first_taken;
    if (taken != first_taken) next_node_ = std::min(next_node_, edge.target);
    return left - left_.data();
  }

  template <Layout::Kind kKind>
  HWY_INLINE std::size_t scalar_size(const std::uint8_t* scalar, std::size_t record) {
    if (kKind == Layout::Kind::Start) return 0;
    if (kKind == Layout::Kind::Bare) {
      // Digits, `-./` and letters. Whether they make a value is left to whoever reads it.
      const auto bytes = hn::LoadU(kShortTag, scalar);
      const auto outside = [](hn::Vec<ShortTag> each, std::uint8_t least, std::uint8_t most) HWY_ATTR {
        return hn::Gt(hn::Sub(each, hn::Set(kShortTag, least)), hn::Set(kShortTag, most - least));
      };
      return first_where(hn::And(outside(bytes, '-', '9'), outside(hn::Or(bytes, hn::Set(kShortTag, 0x20)), 'a', 'z')));
    }
    std::size_t size = 0;
    if (kKind == Layout::Kind::String) {
      size = first_where(string_stops(kShortTag, hn::LoadU(kShortTag, scalar)));
    } else {
      const Bits stops = Block(scalar).where([](Vector bytes) HWY_ATTR { return string_stops(kTag, bytes); });
      size = std::countr_zero(stops | (Bits{1} << (kBlockBytes - 1)));
    }
    // The bytes before it are plain, whether or not it is a stop.
    return HWY_LIKELY(scalar[size] == '"') ? size : size + odd_string_size(scalar + size, records_[record], is_strict_);
  }

  /// Makes the tokens of a scalar that is wanted, and packs one that must be checked. False if the slot is full.
  template <Layout::Kind kKind>
  HWY_INLINE bool keep(const std::uint8_t* scalar, std::size_t size, std::size_t record, JsonSlot* slot, Kept& kept) {
    constexpr bool kIsString = kKind != Layout::Kind::Bare;
    if (!kIsString && kept.scalars != nullptr) {
      hn::StoreU(hn::LoadU(kShortTag, scalar), kShortTag, kept.scalars);
      kept.scalars[size] = ',';
      kept.scalars += size + 1;
    }
    if (!kIsString && slot == nullptr) return true;
    if (HWY_UNLIKELY((*slot)[record] != 0)) return false;
    const std::size_t first = std::exchange(kept.token, kept.token + 2);
    const std::uint32_t begin = scalar - unsigned_data(records_[record].text);
    // A string's token is its end, and it follows the token before. Another scalar ends at the next token.
    const std::size_t token = kIsString ? first + 1 : first;
    tokens_.places[first] = kIsString ? begin - 2 : begin;
    tokens_.places[first + 1] = begin + size;
    (*slot)[record] = token;
    tokens_.codes[token] = kIsString ? JsonTokens::kString : *scalar;
    return true;
  }

  static constexpr std::size_t kPrefetchBytes = 128;

  std::span<Layout::Node> nodes_;
  std::span<JsonRecord> records_;
  JsonTokens tokens_;
  std::uint32_t object_token_;
  Kept kept_;
  bool is_strict_;
  std::size_t next_node_ = 0;
  Bits matched_ = 0;
  std::array<Cursor, kMaxJsonRecords> ends_;
  std::array<Cursor, kMaxJsonRecords + 1> left_;
};

std::uint64_t match(Layout& layout, std::span<JsonRecord> records, const JsonTokens& tokens, std::size_t first_token,
                    bool is_strict) {
  return Matcher(layout, records, tokens, first_token, is_strict).run();
}

}  // namespace
}  // namespace dipper::formats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace dipper::formats {

HWY_EXPORT(match);

std::uint64_t match_layout(Layout& layout, std::span<JsonRecord> records, const JsonTokens& tokens,
                           std::size_t first_token, bool is_strict) {
  return HWY_DYNAMIC_DISPATCH(match)(layout, records, tokens, first_token, is_strict);
}

}  // namespace dipper::formats
#endif
