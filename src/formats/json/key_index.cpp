#include "formats/json/key_index.h"

#include <fmt/format.h>

#include "common/text.h"
#include "formats/codec.h"

namespace dipper::formats::json {
namespace {

constexpr std::size_t kMaxKeys = 4096;

}  // namespace

KeyIndex::KeyIndex(const std::vector<Field>& fields, bool ignore_extra_keys) : ignore_extra_keys_(ignore_extra_keys) {
  for (const Field& field : fields) fields_.emplace(lower(field.name), fields_.size());
}

std::size_t KeyIndex::note(std::size_t place, Key key) {
  if (place == recent_.size() && place < kMaxKeys) recent_.emplace_back();
  if (place < recent_.size()) recent_[place] = key;
  return key.field;
}

std::size_t KeyIndex::learn(std::size_t place, std::string_view written, std::string_view text) {
  constexpr std::size_t kMaxKeyBytes = 256;
  const std::size_t field = look_up(text);
  if (spellings_.size() == kMaxKeys || written.size() > kMaxKeyBytes) return field;
  const std::string_view kept = *spellings_.emplace_back(std::make_unique<std::string>(written));
  seen_.emplace(kept, field);
  return note(place, {kept, field});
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
