#include "scan/predicate.h"

#include <algorithm>
#include <iterator>

namespace dipper::scan {
namespace {

/// With the children of those of the same kind in their place.
Predicate joined(Predicate::Kind kind, std::vector<Predicate> parts) {
  Predicate whole{kind};
  for (Predicate& part : parts) {
    if (part.kind == kind) {
      std::ranges::move(part.children, std::back_inserter(whole.children));
    } else {
      whole.children.push_back(std::move(part));
    }
  }
  return whole;
}

Predicate unwrapped(Predicate whole) {
  return whole.children.size() == 1 ? std::move(whole.children[0]) : std::move(whole);
}

/// The tests for membership in a set that have one subject, gathered so that they are sorted once.
struct Membership {
  Predicate first;
  std::vector<Interval> values;
  std::vector<std::string> texts;

  [[nodiscard]] bool takes(const Predicate& test) const {
    return first.kind == test.kind && first.column == test.column && first.subject == test.subject;
  }

  Predicate merged() && {
    std::ranges::sort(texts);
    texts.erase(std::ranges::unique(texts).begin(), texts.end());
    return {first.kind, {}, first.column, IntervalSet(std::move(values)), std::move(first.subject), std::move(texts)};
  }
};

}  // namespace

Predicate Predicate::all_of(std::vector<Predicate> parts) { return unwrapped(joined(Kind::And, std::move(parts))); }

Predicate Predicate::any_of(std::vector<Predicate> parts) {
  if (std::ranges::any_of(parts, &Predicate::is_true)) return {};
  Predicate whole{Kind::Or};
  std::vector<Membership> sets;
  for (Predicate& part : joined(Kind::Or, std::move(parts)).children) {
    if (part.kind != Kind::In && part.kind != Kind::Ranks && part.kind != Kind::Equals) {
      whole.children.push_back(std::move(part));
      continue;
    }
    auto set = std::ranges::find_if(sets, [&](const Membership& each) { return each.takes(part); });
    if (set == sets.end()) set = sets.insert(set, {part});
    std::ranges::copy(part.values.intervals(), std::back_inserter(set->values));
    std::ranges::move(part.texts, std::back_inserter(set->texts));
  }
  for (Membership& set : sets) whole.children.push_back(std::move(set).merged());
  return unwrapped(std::move(whole));
}

Predicate Predicate::only(const std::function<bool(const Predicate& test)>& keep) const {
  if (kind != Kind::And && kind != Kind::Or) return keep(*this) ? *this : Predicate();
  std::vector<Predicate> parts;
  for (const Predicate& child : children) parts.push_back(child.only(keep));
  return kind == Kind::And ? all_of(std::move(parts)) : any_of(std::move(parts));
}

Predicate on_keys(const Predicate& predicate, const Table& table) {
  return predicate.only([&](const Predicate& test) {
    if (!test.has_subject()) return test.column == Metadata::Partition;
    return test.subject.column == table.index_of(Metadata::Key) || test.subject.column == table.key_index();
  });
}

}  // namespace dipper::scan
