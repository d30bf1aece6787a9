// Functions that compare words, or find them in text.
#include <unicode/brkiter.h>
#include <unicode/uchar.h>

#include "common/error.h"
#include "common/strings/characters.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/functions/families.h"
#include "engine/functions/rowwise.h"

namespace dipper::engine {
namespace {

using std::string_view;

std::size_t levenshtein(string_view a, string_view b) {
  constexpr std::size_t kMaxSteps = 1'000'000'000;
  if (a.size() * b.size() > kMaxSteps) {
    throw Error(ErrorCode::LimitExceeded, "the texts are too long for levenshtein", Hint{"cut them with substr"});
  }
  return edit_distance(utf8::decode(a), utf8::decode(b));
}

std::optional<string_view> soundex(string_view text, std::string& result, std::string& capitals) {
  constexpr string_view kCodes = "0123012-02245501262301-202";  // From A to Z. H and W do not part equal codes.
  if (!utf8::is_ascii(text)) return std::nullopt;
  char last = 0;
  for (const char c : utf8::upper_into(text, capitals)) {
    if (!is_letter(c)) continue;
    const char code = kCodes[c - 'A'];
    if (result.empty() || (code > '0' && code != last)) result += result.empty() ? c : code;
    if (result.size() == 4) break;
    if (code != '-') last = code;
  }
  if (!result.empty()) result.resize(4, '0');
  return result;
}

std::vector<std::vector<std::string>> sentences(string_view text) {
  using Breaks = std::unique_ptr<icu::BreakIterator>;
  UErrorCode status = U_ZERO_ERROR;
  thread_local const Breaks by_sentence(icu::BreakIterator::createSentenceInstance(icu::Locale::getUS(), status));
  thread_local const Breaks by_word(icu::BreakIterator::createWordInstance(icu::Locale::getUS(), status));
  const auto pieces = [](icu::BreakIterator& breaks, const icu::UnicodeString& whole) {
    std::vector<icu::UnicodeString> parts;
    breaks.setText(whole);
    for (int from = 0, to = 0; (to = breaks.next()) != icu::BreakIterator::DONE; from = to) {
      parts.emplace_back(whole, from, to - from);
    }
    return parts;
  };
  std::vector<std::vector<std::string>> result;
  for (const icu::UnicodeString& sentence : pieces(*by_sentence, icu::UnicodeString::fromUTF8(text))) {
    result.emplace_back();
    for (const icu::UnicodeString& word : pieces(*by_word, sentence)) {
      if (u_isalnum(word.char32At(0)) != 0) word.toUTF8String(result.back().emplace_back());
    }
  }
  return result;
}

}  // namespace

Functions word_functions() {
  return {
      {"levenshtein",
       "The fewest edits that turn one text into the other.",
       {{"(string a, string b) -> int", rowwise(levenshtein)}}},
      {"soundex", "The Soundex code of ASCII text.", {{"(string text) -> string", rowwise(soundex)}}},
      {"sentences",
       "The words of each sentence.",
       {{"(string text, string language = '', string country = '') -> array<array<string>>", rowwise(sentences)}}},
  };
}

}  // namespace dipper::engine
