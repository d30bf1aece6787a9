#include "engine/functions/signature.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/error.h"
#include "common/strings/text.h"
#include "engine/functions/conversion.h"
#include "hiveql/parser.h"

namespace dipper::engine {

struct Signature::Word {
  std::string_view name;
  bool (*takes)(const Type&);
  /// What NULL becomes, and everything else too if the word converts.
  Kind kind = Kind::Void;
  bool converts = false;
};

namespace {

template <Kind kKind>
bool is(const Type& type) {
  return type.kind == kKind;
}

/// Splits at each ", " outside quotes.
std::vector<std::string_view> split_parameters(std::string_view list) {
  std::vector<std::string_view> parts;
  bool quoted = false;
  std::size_t start = 0;
  for (std::size_t at = 0; at < list.size(); ++at) {
    quoted = quoted != (list[at] == '\'');
    if (quoted || list[at] != ',') continue;
    parts.push_back(list.substr(start, at - start));
    start = at + 2;
  }
  if (!list.empty()) parts.push_back(list.substr(start));
  return parts;
}

Typed default_value(std::string_view text) {
  if (text == "NULL") return null_of(Kind::Void);
  if (text == "false") return integer_constant(0, Kind::Boolean);
  if (text.starts_with('\'')) return text_constant(text.substr(1, text.size() - 2));
  return integer_constant(std::stoi(std::string(text)));
}

}  // namespace

const Signature::Word* Signature::find_word(std::string_view name) {
  static constexpr auto kWords = std::to_array<Word>({
      {"string", [](const Type& type) { return !type.is_nested(); }, Kind::String, true},
      {"text", [](const Type& type) { return type.is_text(); }, Kind::String},
      {"binary", [](const Type& type) { return type.is_text() || type.kind == Kind::Binary; }, Kind::String},
      {"int", [](const Type& type) { return type.is_integer(); }, Kind::Int},
      {"decimal", is<Kind::Decimal>, Kind::Int},
      {"float", is<Kind::Float>, Kind::Float},
      {"number", [](const Type& type) { return type.is_numeric(); }, Kind::Double},
      {"double", [](const Type& type) { return type.is_numeric() || type.is_text(); }, Kind::Double, true},
      {"date", [](const Type& type) { return type.is_time() || type.is_text(); }, Kind::Date, true},
      {"timestamp", [](const Type& type) { return type.is_time() || type.is_text(); }, Kind::Timestamp, true},
      {"time", [](const Type& type) { return type.is_time() && type.kind != Kind::Instant; }, Kind::Timestamp},
      {"instant", is<Kind::Instant>, Kind::Instant},
      {"boolean", is<Kind::Boolean>, Kind::Boolean},
      {"interval_year_month", is<Kind::YearMonthInterval>, Kind::YearMonthInterval},
      {"interval_day_time", is<Kind::DayTimeInterval>, Kind::DayTimeInterval},
      {"array", is<Kind::Array>, Kind::Array},
      {"map", is<Kind::Map>, Kind::Map},
      {"uniontype", is<Kind::Union>},
      {"primitive", [](const Type& type) { return !type.is_nested(); }},
      {"any", [](const Type& /*type*/) { return true; }},
  });
  if (name == "zone") return nullptr;
  return &kWords.at(std::ranges::find(kWords, name, &Word::name) - kWords.begin());
}

Signature::Signature(std::string_view text) {
  constexpr std::string_view kArrow = ") -> ";
  const std::size_t arrow = text.rfind(kArrow);
  result_ = text.substr(arrow + kArrow.size());
  for (const std::string_view part : split_parameters(text.substr(1, arrow - 1))) {
    Parameter& parameter = parameters_.emplace_back(part, find_word(part.substr(0, part.find(' '))));
    parameter.repeats = part.ends_with("...");
    if (const std::size_t equals = part.find(" = "); equals != std::string_view::npos) {
      parameter.otherwise = default_value(part.substr(equals + 3));
    }
  }
}

bool Signature::takes(std::span<const Typed> arguments) const {
  auto next = arguments.begin();
  for (const Parameter& parameter : parameters_) {
    if (parameter.word == nullptr) continue;
    if (next == arguments.end() && !parameter.otherwise && !parameter.repeats) return false;
    for (bool first = true; next != arguments.end() && (first || parameter.repeats); first = false, ++next) {
      if (!next->type.is_void() && !parameter.word->takes(next->type)) return false;
    }
  }
  return next == arguments.end();
}

std::vector<Typed> Signature::convert(std::vector<Typed> arguments, const Dialect& dialect) const {
  std::vector<Typed> converted;
  const auto add = [&](Typed argument, const Word& word) {
    Type type = word.kind;
    if (word.kind == Kind::Array) type = Type::array(Kind::String);
    if (word.kind == Kind::Map) type = Type::map(Kind::String, Kind::String);
    converted.push_back(word.converts || argument.type.is_void() ? engine::convert(std::move(argument), type, dialect)
                                                                 : std::move(argument));
  };
  auto next = arguments.begin();
  for (const Parameter& parameter : parameters_) {
    if (parameter.word == nullptr) {
      converted.push_back(text_constant(dialect.zone.name()));
    } else if (parameter.repeats) {
      while (next != arguments.end()) add(std::move(*next++), *parameter.word);
    } else if (next != arguments.end()) {
      add(std::move(*next++), *parameter.word);
    } else if (parameter.otherwise) {
      add(*parameter.otherwise, *parameter.word);
    }
  }
  return converted;
}

Type Signature::result(std::span<const Typed> converted) const {
  if (result_ == "same") return converted[0].type;
  constexpr auto kOpen = std::to_array<std::string_view>(
      {"any", "array", "decimal", "map", "number", "rows", "struct", "text", "time", "uniontype"});
  return std::ranges::count(kOpen, result_) > 0 ? Type() : hiveql::parse_type(result_);
}

std::string Signature::describe(std::string_view function) const {
  std::vector<std::string> shown;
  for (const Parameter& parameter : parameters_) {
    if (parameter.word != nullptr) shown.emplace_back(parameter.text);
  }
  return fmt::format("{}({}) -> {}", function, join(shown, ", "), result_);
}

}  // namespace dipper::engine
