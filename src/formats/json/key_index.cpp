#include "formats/json/key_index.h"

#include <fmt/format.h>

#include "formats/codec.h"

namespace dipper::formats::json {

KeyIndex::KeyIndex(const std::vector<Field>& fields, const Options& options)
    : ignore_extra_keys_(options.ignore_extra_keys), reads_positions_(!options.exact) {
  for (const Field& field : fields) fields_.emplace(lower(field.name), fields_.size());
  if (fields.empty()) return;
  for (const auto& [key, name] : options.field_names) {
    if (const auto found = fields_.find(name); found != fields_.end()) renamed_.emplace(key, found->second);
  }
}

KeyFilter KeyIndex::filter_for(std::span<const std::size_t> fields) const {
  if (!ignore_extra_keys_) return KeyFilter::all();
  KeyFilter filter;
  for (const auto* names : {&fields_, &renamed_}) {
    for (const auto& [name, field] : *names) {
      if (std::ranges::binary_search(fields, field)) filter.add(name);
    }
  }
  return filter;
}

std::size_t KeyIndex::look_up(std::string_view text) const {
  constexpr std::string_view kByPosition = "_col";
  if (const auto found = renamed_.find(std::string(text)); found != renamed_.end()) return found->second;
  if (const auto found = fields_.find(lower(text)); found != fields_.end()) return found->second;
  if (const auto position = reads_positions_ && text.starts_with(kByPosition)
                                ? parse_number<std::size_t>(text.substr(kByPosition.size()))
                                : std::nullopt) {
    if (*position < fields_.size()) return *position;
    throw BadValue(fmt::format("the key {} addresses a field past the last", excerpt(text)));
  }
  if (ignore_extra_keys_) return kNoField;
  throw BadValue(fmt::format("the key {} has no column, and text.ignore.extra.fields is false", excerpt(text)));
}

}  // namespace dipper::formats::json
