#include "formats/json/key_index.h"

#include <fmt/format.h>

#include "formats/codec.h"

namespace dipper::formats::json {

KeyIndex::KeyIndex(const std::vector<Field>& fields, bool ignore_extra_keys) : ignore_extra_keys_(ignore_extra_keys) {
  for (const Field& field : fields) fields_.emplace(lower(field.name), fields_.size());
}

std::size_t KeyIndex::look_up(std::string_view text) const {
  constexpr std::string_view kByPosition = "_col";
  if (const auto found = fields_.find(lower(text)); found != fields_.end()) return found->second;
  if (const auto position =
          text.starts_with(kByPosition) ? parse_number<std::size_t>(text.substr(kByPosition.size())) : std::nullopt) {
    if (*position < fields_.size()) return *position;
    throw BadValue(fmt::format("the key {} addresses a field past the last", excerpt(text)));
  }
  if (ignore_extra_keys_) return kNoField;
  throw BadValue(fmt::format("the key {} has no column, and text.ignore.extra.fields is false", excerpt(text)));
}

}  // namespace dipper::formats::json
