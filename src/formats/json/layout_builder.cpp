#include "formats/json/layout_builder.h"

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <ranges>
#include <vector>

namespace dipper::formats::json {
namespace {

/// What the records have at one place in their nesting. An array's elements share one.
struct Place {
  static constexpr std::size_t kMostTexts = 8;

  /// Whether its values become part of the text between others: there is one, or a few large ones that often repeat.
  [[nodiscard]] bool is_fixed() const {
    constexpr std::size_t kLarge = 256;
    if (texts.empty() || texts.size() > kMostTexts || count < 4 * texts.size()) return false;
    return texts.size() == 1 || texts[0].size() >= kLarge;
  }

  /// By the key as it is written. The elements have the empty one.
  std::map<std::string_view, Place> inner;
  std::size_t count = 0;
  /// The distinct values, until there are too many.
  std::vector<std::string_view> texts;
  /// For a string and for another scalar, or 0.
  std::array<std::size_t, 2> nodes{};
};

struct DraftEdge {
  std::size_t target = 0;
  std::vector<JsonSlot*> objects;
  std::size_t count = 0;
};

struct DraftNode {
  Layout::Kind kind;
  JsonSlot* slot = nullptr;
  std::map<std::string_view, DraftEdge> edges;
  std::size_t count = 0;
  std::size_t long_strings = 0;
};

class LayoutBuilder {
 public:
  using Value = TokenIndex::Value;

  explicit LayoutBuilder(Wanted& root) : root_(root) {}

  /// The first pass, which finds the values that do not vary. False if the records have too many places.
  bool survey(Value record) { return survey_within(record, outermost_, /*in_array=*/false); }

  /// The second pass. It leaves out a record that has what a layout cannot give to the reader.
  void add(Value record, std::string_view text) {
    steps_.clear();
    objects_.clear();
    fixed_from_ = text.begin();
    try {
      if (!walk_within(record, outermost_, &root_)) return;
    } catch (const BadValue&) {
      return;
    }
    steps_.push_back({{fixed_from_, text.end()}, {kEnd, objects_}});
    for (std::size_t from = kStart; const auto& [fixed, step] : steps_) {
      ++nodes_[from].edges.try_emplace(fixed, step).first->second.count;
      ++nodes_[from].count;
      from = step.target;
    }
    ++records_;
    bytes_ += text.size();
  }

  [[nodiscard]] std::optional<Layout> finish(std::size_t sampled) const {
    // About how many instructions each takes.
    constexpr std::size_t kPerScalar = 26;
    constexpr std::size_t kPerOtherEdge = 14;
    constexpr std::size_t kPerTokenizedRecord = 300;
    constexpr std::size_t kPerTokenizedByte = 2;
    constexpr std::size_t kMostNodes = 1024;
    if (2 * records_ <= sampled || nodes_.size() > kMostNodes) return std::nullopt;

    const std::vector<std::size_t> order = forward_order();
    std::vector<std::size_t> ranks(nodes_.size());
    for (std::size_t rank = 0; rank < order.size(); ++rank) ranks[order[rank]] = rank;
    Layout layout;
    std::size_t cost = 0;
    for (const std::size_t index : order) {
      const DraftNode& draft = nodes_[index];
      const bool is_long = 32 * draft.long_strings > draft.count;
      Layout::Node& node = layout.nodes.emplace_back(is_long ? Layout::Kind::LongString : draft.kind, draft.slot);
      for (std::size_t left = draft.count; const auto* const entry : edges_to_try(draft)) {
        const auto& [text, edge] = *entry;
        cost += edge.count * (kPerScalar + (kPerOtherEdge * node.edges.size()));
        node.edges.emplace_back(Buffer(), ranks[edge.target], 16 * edge.count >= 15 * left, edge.objects)
            .text.assign(text);
        left -= edge.count;
      }
    }
    if (cost > (records_ * kPerTokenizedRecord) + (bytes_ * kPerTokenizedByte)) return std::nullopt;
    return layout;
  }

 private:
  static constexpr std::size_t kStart = 0;
  static constexpr std::size_t kEnd = 1;
  using Entry = std::pair<const std::string_view, DraftEdge>;

  /// Calls `visit(key, value)` for each member, or each element with no key, until that returns false.
  template <typename Visit>
  static bool all_within(Value value, Visit visit) {
    bool goes_on = true;
    if (value.is_array()) {
      value.for_each_element([&](Value element) { goes_on = goes_on && visit(std::optional<Value>(), element); });
    }
    if (value.is_object()) {
      value.for_each_member(KeyFilter::all(),
                            [&](Value key, Value member) { goes_on = goes_on && visit(std::optional(key), member); });
    }
    return goes_on;
  }

  /// A fixed value in an array would make an edge for each length of that.
  bool survey_within(Value container, Place& around, bool in_array) {
    constexpr std::size_t kMostPlaces = 4096;
    return all_within(container, [&](std::optional<Value> key, Value value) {
      Place& place = around.inner[key ? key->written() : ""];
      places_ += place.count++ == 0 ? 1 : 0;
      if (key && !in_array && place.texts.size() <= Place::kMostTexts) {
        if (const std::string_view text = value.source(); std::ranges::count(place.texts, text) == 0) {
          place.texts.push_back(text);
        }
      }
      return places_ <= kMostPlaces && survey_within(value, place, in_array || !key);
    });
  }

  bool walk_within(Value container, Place& around, Wanted* wanted) {
    return all_within(container, [&](std::optional<Value> key, Value value) {
      const std::size_t member = wanted != nullptr && wanted->member_for ? wanted->member_for(*key) : Wanted::kNoMember;
      return walk(value, around.inner.at(key ? key->written() : ""),
                  member != Wanted::kNoMember ? &wanted->members[member] : nullptr);
    });
  }

  bool walk(Value value, Place& place, Wanted* wanted) {
    if (wanted == nullptr && place.is_fixed()) return true;
    if (value.is_object() || value.is_array()) {
      if (wanted != nullptr && (wanted->is_read_whole || value.is_array())) return false;
      if (wanted != nullptr) objects_.push_back(&wanted->slot);
      return walk_within(value, place, wanted);
    }
    const std::size_t quotes = value.is_string() ? 1 : 0;
    std::size_t& node = place.nodes.at(quotes);
    if (node == 0) {
      node = nodes_.size();
      nodes_.push_back(
          {value.is_string() ? Layout::Kind::String : Layout::Kind::Bare, wanted != nullptr ? &wanted->slot : nullptr});
    }
    const std::string_view written = value.written();
    if (value.is_string() && written.size() - 2 > Layout::kShortBytes) ++nodes_[node].long_strings;
    steps_.push_back({{fixed_from_, written.begin() + quotes}, {node, std::exchange(objects_, {})}});
    fixed_from_ = written.end() - quotes;
    return true;
  }

  /// The nodes that can be reached, each before those that it leads to, except in a loop.
  [[nodiscard]] std::vector<std::size_t> forward_order() const {
    std::vector<std::size_t> order;
    std::vector<bool> is_met(nodes_.size());
    const std::function<void(std::size_t)> meet = [&](std::size_t node) {
      is_met[node] = true;
      for (const auto& [text, edge] : nodes_[node].edges) {
        if (!is_met[edge.target]) meet(edge.target);
      }
      order.push_back(node);
    };
    meet(kStart);
    std::ranges::reverse(order);
    return order;
  }

  /// The commonest first. But no edge is tried again, so one whose text begins another's must come after that.
  static std::vector<const Entry*> edges_to_try(const DraftNode& node) {
    std::vector<std::pair<std::size_t, const Entry*>> ranked;
    for (const Entry& edge : node.edges | std::views::reverse) {
      std::size_t count = edge.second.count;
      for (auto longer = ranked.rbegin(); longer != ranked.rend() && longer->second->first.starts_with(edge.first);
           ++longer) {
        count = std::min(count, longer->first);
      }
      ranked.emplace_back(count, &edge);
    }
    std::ranges::stable_sort(ranked, std::greater{}, [](const auto& each) { return each.first; });
    std::vector<const Entry*> edges;
    for (const auto& [count, edge] : ranked) edges.push_back(edge);
    return edges;
  }

  Wanted& root_;
  Place outermost_;
  std::size_t places_ = 0;
  std::vector<DraftNode> nodes_{{Layout::Kind::Start}, {Layout::Kind::End}};
  std::size_t records_ = 0;
  std::size_t bytes_ = 0;

  // Of the record that is being added: its edges so far, and the beginning of the next.
  std::vector<std::pair<std::string_view, DraftEdge>> steps_;
  const char* fixed_from_ = nullptr;
  std::vector<JsonSlot*> objects_;
};

}  // namespace

std::optional<Layout> layout_of(std::span<const std::string_view> records, Wanted& root) {
  // What becomes fixed text is never checked again.
  TokenIndex index(TokenIndex::Check::Everything);
  LayoutBuilder builder(root);
  for (const std::string_view text : records) {
    if (const auto record = index.open(text); record && !builder.survey(*record)) return std::nullopt;
  }
  for (const std::string_view text : records) {
    if (const auto record = index.open(text)) builder.add(*record, text);
  }
  return builder.finish(records.size());
}

}  // namespace dipper::formats::json
