#include "formats/json/member_finder.h"

#include <boost/container/static_vector.hpp>

#include <algorithm>
#include <bit>
#include <utility>

namespace dipper::formats::json {
namespace {

std::vector<JsonSlot*> slots_within(Wanted& wanted) {
  std::vector<JsonSlot*> slots;
  if (wanted.member_for) wanted.known_keys.emplace(wanted.members.size());
  for (auto* inner : {&wanted.members, &wanted.elements}) {
    for (Wanted& each : *inner) {
      slots.push_back(&each.slot);
      std::ranges::copy(slots_within(each), std::back_inserter(slots));
    }
  }
  return slots;
}

template <typename Visit>
void for_each_bit(std::uint64_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(static_cast<std::size_t>(std::countr_zero(bits)));
}

}  // namespace

MemberFinder::MemberFinder(Wanted& root, TokenIndex::Check check)
    : root_(root),
      slots_(slots_within(root)),
      is_strict_(check == TokenIndex::Check::Everything),
      index_(check, (2 * kMaxJsonRecords * slots_.size()) + 1),
      learner_(root) {}

std::size_t MemberFinder::find(std::span<const std::string_view> texts) {
  // The tokens of so many bytes stay in the processor's nearest cache. A layout needs none, but many records.
  constexpr std::size_t kTokenizedBytes = 16 << 10;
  constexpr std::size_t kMatchedBytes = 256 << 10;
  constexpr std::size_t kFewestMatched = 6;
  count_ = good_ = 0;
  if (pausing_for_ > 0 || texts[0].size() >= TokenIndex::kTooLong) {
    pausing_for_ -= std::min<std::size_t>(pausing_for_, 1);
    return 1;
  }
  texts = texts.first(std::min(texts.size(), run_size_));
  Layout* const layout = texts.size() >= kFewestMatched ? learner_.layout() : nullptr;
  index_.make_room(take_run(texts, layout != nullptr ? kMatchedBytes : kTokenizedBytes));
  for (JsonSlot* const slot : slots_) std::fill_n(slot->begin(), count_, 0);
  const std::span<JsonRecord> records = index_.records().first(count_);
  if (layout != nullptr) {
    good_ = match_layout(*layout, records, index_.tokens(), index_.first_spare_token(), is_strict_);
  }

  const std::uint64_t missed = ~good_ & (UINT64_MAX >> (kMaxJsonRecords - count_));
  if (missed != 0 && layout != nullptr) {
    for (JsonSlot* const slot : slots_) for_each_bit(missed, [&](std::size_t record) { (*slot)[record] = 0; });
  }
  if (missed != 0) find_in_tokens(missed);
  if (texts.size() >= kFewestMatched) learner_.note_run(records, missed);
  return count_;
}

std::size_t MemberFinder::take_run(std::span<const std::string_view> texts, std::size_t most_bytes) {
  std::size_t bytes = 0;
  std::size_t count = 0;
  for (const std::string_view text : texts) {
    if (bytes + text.size() > most_bytes && count > 0) break;
    bytes += text.size();
    index_.records()[count].text = text;
    index_.records()[count++].from = 0;
  }
  count_ = count;
  return bytes;
}

void MemberFinder::find_in_tokens(std::uint64_t records) {
  for_each_bit(records, [&](std::size_t index) {
    JsonRecord& record = index_.records()[index];
    const auto prefix =
        std::ranges::find_if(prefixes_, [&](const std::string& each) { return record.text.starts_with(each); });
    record.from = prefix != prefixes_.end() ? prefix->size() : TokenIndex::entrance(record.text);
  });
  index_.tokenize(count_);
  std::uint64_t valid = 0;
  for_each_bit(records, [&](std::size_t record) {
    valid |= std::uint64_t{index_.records()[record].is_valid ? 1U : 0U} << record;
  });
  good_ |= valid;
  if (root_.known_keys) find_members(root_, index_.list_outer_keys(count_, root_.filter));
  for (Wanted& member : root_.members) find_within(member, valid);
  learn_prefix(valid);
}

void MemberFinder::find_within(Wanted& wanted, std::uint64_t records) {
  if (!wanted.member_for && wanted.elements.empty()) return;
  boost::container::static_vector<std::uint32_t, kMaxJsonRecords> objects;
  for_each_bit(records, [&](std::size_t record) {
    const TokenIndex::Value found = value(record, wanted);
    if (found.is_object()) objects.push_back(found.token());
    if (!found.is_array() || wanted.elements.empty()) return;
    std::size_t position = 0;
    found.for_each_element([&](TokenIndex::Value element) {
      const auto place = std::ranges::find(wanted.elements, position++, &Wanted::position);
      if (place != wanted.elements.end()) place->slot[record] = element.token();
    });
  });
  if (wanted.known_keys) find_members(wanted, index_.list_keys({objects.data(), objects.size()}, wanted.filter));
  for (Wanted& member : wanted.members) find_within(member, records);
  for (Wanted& element : wanted.elements) find_within(element, records);
}

void MemberFinder::find_members(Wanted& wanted, std::span<const std::uint32_t> keys) {
  // Copies stay in registers.
  const JsonTokens tokens = index_.tokens();
  const JsonRecord* const records = index_.records().data();
  for (const std::size_t key : keys) {
    const std::size_t record = tokens.record_of(key);
    // With its opening quote, and the spaces before that.
    const std::string_view spelling(&records[record].text[tokens.offset_of(key - 1) + 1],
                                    tokens.places[key] - tokens.places[key - 1] - 1);
    try {
      const std::size_t member =
          wanted.known_keys->find(spelling, [&] { return wanted.member_for(index_.value(record, key)); });
      if (member != Wanted::kNoMember && std::exchange(wanted.members[member].slot[record], key + 2) != 0) {
        reject(record);
      }
    } catch (const BadValue&) {
      reject(record);
    }
  }
}

void MemberFinder::learn_prefix(std::uint64_t records) {
  constexpr std::size_t kMostPrefixes = 8;
  constexpr std::size_t kShortest = 512;
  constexpr std::size_t kLongest = std::size_t{128} << 10;
  // Each costs a copy, which is in vain where nothing repeats.
  constexpr std::size_t kRecordsPerPrefix = 256;
  records_until_prefix_ -= std::min(records_until_prefix_, count_);
  for_each_bit(records_until_prefix_ == 0 ? records & good_ : 0, [&](std::size_t index) {
    const JsonRecord& record = index_.records()[index];
    if (records_until_prefix_ > 0 || record.from >= kShortest) return;
    records_until_prefix_ = kRecordsPerPrefix;
    std::uint32_t first = UINT32_MAX;
    for (const Wanted& member : root_.members) {
      first = member.slot[index] != 0 ? std::min(first, member.slot[index]) : first;
    }
    if (first == UINT32_MAX) return;
    const std::string_view prefix(record.text.begin(), index_.value(index, first - 2).written().begin() + 1);
    if (prefix.size() < kShortest || prefix.size() > kLongest) return;
    if (prefixes_.size() == kMostPrefixes) prefixes_.pop_back();
    prefixes_.emplace(prefixes_.begin(), prefix);
  });
}

void MemberFinder::note_used(std::size_t count) {
  constexpr std::size_t kLongestPause = 1024;
  if (count_ == 0) return;
  if (2 * count >= count_) {
    run_size_ = std::min(run_size_ + 1, kMaxJsonRecords);
    failures_in_a_row_ = 0;
  } else if (run_size_ > 1) {
    run_size_ /= 2;
  } else {
    pausing_for_ = std::min(failures_in_a_row_ * failures_in_a_row_ / 16, kLongestPause);
    ++failures_in_a_row_;
  }
}

}  // namespace dipper::formats::json
