#include "formats/json/token_index.h"

#include <boost/container/static_vector.hpp>

#include <algorithm>
#include <memory>
#include <new>

#include "common/strings/text.h"

namespace dipper::formats::json {

const KeyFilter& KeyFilter::all() {
  static const KeyFilter kAll = [] {
    KeyFilter filter;
    filter.codes_ = ByteSet::all();
    return filter;
  }();
  return kAll;
}

void KeyFilter::add(std::string_view key) {
  const std::string_view end = key.substr(key.size() - std::min<std::size_t>(key.size(), 2));
  // These may be written with a short escape, or in another case with other bytes.
  const auto varies = [](unsigned char byte) {
    return byte < ' ' || byte >= 0x80 || byte == '"' || byte == '\\' || byte == '/';
  };
  if (end.empty() || std::ranges::any_of(end, varies)) {
    codes_ = ByteSet::all();
    return;
  }
  codes_.add(JsonTokens::string_code(end.size() == 2 ? end[0] : '"', end.back()));
  // The only character beyond ASCII whose lower case is within it.
  constexpr std::string_view kKelvinSign = "\u212A";
  if (end.back() == 'k') codes_.add(JsonTokens::string_code(kKelvinSign[1], kKelvinSign[2]));
  if (end[0] == 'k') codes_.add(JsonTokens::string_code(kKelvinSign[2], end.back()));
}

TokenIndex::TokenIndex(Check check, std::size_t spare_tokens)
    : tokenize_(check == Check::Everything ? kernels_.tokenize_strictly : kernels_.tokenize),
      spare_tokens_(spare_tokens) {
  if (unescaper_.allocate(simdjson::SIMDJSON_PADDING) != simdjson::SUCCESS) throw std::bad_alloc();
}

std::optional<TokenIndex::Value> TokenIndex::open(std::string_view text) {
  if (text.size() >= kTooLong) return std::nullopt;
  JsonRecord& record = records_[0] = {text, static_cast<std::uint32_t>(entrance(text))};
  make_room(text.size());
  tokenize(1);
  return record.is_valid ? std::optional(value(0, record.first_token)) : std::nullopt;
}

std::size_t TokenIndex::entrance(std::string_view text) {
  if (text.size() > 2 && text[0] == '{' && text[1] == '"') return 2;
  std::size_t at = 0;
  for (const char wanted : {'{', '"'}) {
    at = text.find_first_not_of(" \t\r\n", at);
    if (at == std::string_view::npos || text[at] != wanted) return 0;
    ++at;
  }
  return at;
}

void TokenIndex::make_room(std::size_t bytes) {
  constexpr std::size_t kLine = 64;
  if (bytes >= capacity_) {
    capacity_ = std::max(bytes + 1, 2 * capacity_);
    // A page that no record reaches is never touched, and so takes no memory. A member has at least four bytes.
    const std::size_t each = (first_spare_token() + spare_tokens_ + kLine) / kLine * kLine;
    std::size_t room = (each * (sizeof *tokens_.places + (sizeof *keys_ / 4) + 4)) + kLine;
    memory_.clear();
    memory_.resize(room);
    void* start = memory_.data();
    tokens_.places = static_cast<std::uint32_t*>(std::align(kLine, room - kLine, start, room));
    keys_ = tokens_.places + each;
    tokens_.codes = reinterpret_cast<std::uint8_t*>(keys_ + (each / 4));
    tokens_.codes[0] = 0;
    tokens_.levels = tokens_.codes + each;
    tokens_.scalars = tokens_.levels + each;
    unescaped_ = tokens_.scalars + each;
  }
  unescaped_end_ = unescaped_;
}

std::span<const std::uint32_t> TokenIndex::list_keys(std::span<const std::uint32_t> objects, const KeyFilter& filter) {
  const auto is_disguised = [&](std::uint32_t object) { return records_[tokens_.record_of(object)].has_disguised_key; };
  std::uint32_t* end = keys_;
  for (auto first = objects.begin(); first != objects.end();) {
    const auto last = is_disguised(*first) ? first + 1 : std::find_if(first, objects.end(), is_disguised);
    end = kernels_.list_keys(tokens_, {first, last}, (is_disguised(*first) ? KeyFilter::all() : filter).codes(), end);
    first = last;
  }
  return {keys_, end};
}

std::span<const std::uint32_t> TokenIndex::list_outer_keys(std::size_t count, const KeyFilter& filter) {
  const std::span<const JsonRecord> run = records().first(count);
  if (std::ranges::none_of(run, &JsonRecord::has_disguised_key)) {
    return {keys_, kernels_.list_outer_keys(tokens_, run.back().end_token, filter.codes(), keys_)};
  }
  boost::container::static_vector<std::uint32_t, kMaxJsonRecords> objects;
  for (const JsonRecord& record : run) {
    if (record.is_valid) objects.push_back(record.first_token);
  }
  return list_keys({objects.data(), objects.size()}, filter);
}

std::string_view TokenIndex::Value::unescape(std::string_view quoted) const {
  const ondemand::raw_json_string raw(unsigned_data(quoted) + 1);
  return checked(index_->unescaper_.unescape(raw, index_->unescaped_end_, /*allow_replacement=*/true));
}

std::string_view TokenIndex::Value::source() const {
  if (!is_object() && !is_array()) return written();
  const JsonTokens& tokens = index_->tokens_;
  const auto select = [&](std::size_t first) {
    const JsonKernels& kernels = index_->kernels_;
    return is_array() ? kernels.select_commas(tokens, first, level()) : kernels.select_keys(tokens, first, level(), {});
  };
  const std::size_t last = for_each_selected(select, [](std::size_t /*token*/) {});
  return {byte_at(token_), byte_at(last) + 1};
}

}  // namespace dipper::formats::json
