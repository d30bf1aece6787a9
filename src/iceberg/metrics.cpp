#include "iceberg/metrics.h"

#include <fmt/format.h>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "iceberg/values.h"

namespace dipper::iceberg {
namespace {

constexpr const char* kDefaultModeKey = "write.metadata.metrics.default";

/// Leaves the mode as it is if the table lacks the property.
void read_mode(const Properties& properties, const std::string& key, Leaf& leaf) {
  constexpr std::string_view kTruncate = "truncate(";
  const std::optional<std::string> given = find_property(properties, key);
  if (!given) return;
  const std::string mode = lower(trim(*given));
  leaf.mode = Leaf::Mode::Bounds;
  if (mode == "none") leaf.mode = Leaf::Mode::None;
  if (mode == "counts") leaf.mode = Leaf::Mode::Counts;
  leaf.length = SIZE_MAX;
  if (mode == "full" || leaf.mode != Leaf::Mode::Bounds) return;
  const bool truncates = mode.starts_with(kTruncate) && mode.ends_with(')');
  leaf.length =
      truncates ? parse_number<std::size_t>(trim(mode.substr(kTruncate.size()), ")")).value_or(0) : std::size_t{0};
  if (leaf.length > 0) return;
  throw Error(ErrorCode::InvalidArgument, fmt::format("the property {} cannot be {}", excerpt(key), excerpt(*given)),
              Hint{"use none, counts, full, or a length such as truncate(16)"});
}

void add_leaves(const TableMetadata& table, const std::vector<NestedField>& fields, const Leaf& parent,
                const std::string& prefix, std::vector<Leaf>& leaves) {
  constexpr std::int64_t kInferredColumns = 100;
  for (const NestedField& field : fields) {
    Leaf leaf = parent;
    leaf.field = &field;
    leaf.place.push_back(&field - fields.data());
    if (field.type.is_nested()) {
      leaf.is_repeated = leaf.is_repeated || field.type.id != TypeId::Struct;
      add_leaves(table, field.type.fields, leaf, prefix + field.name + ".", leaves);
      continue;
    }
    if (std::ssize(leaves) >= integer_property(table.properties, "write.metadata.metrics.max-inferred-column-defaults",
                                               kInferredColumns, 0)) {
      leaf.mode = Leaf::Mode::None;
    }
    read_mode(table.properties, kDefaultModeKey, leaf);
    read_mode(table.properties, "write.metadata.metrics.column." + prefix + field.name, leaf);
    leaves.push_back(std::move(leaf));
  }
}

/// The least short text that follows every text with this start. Empty if there is none.
std::optional<std::string> text_after(std::string_view start) {
  constexpr char32_t kLastCharacter = 0x10FFFF;
  constexpr char32_t kFirstSurrogate = 0xD800;
  constexpr char32_t kAfterSurrogates = 0xE000;
  std::u32string characters = utf8::decode(start);
  while (!characters.empty() && characters.back() == kLastCharacter) characters.pop_back();
  if (characters.empty()) return std::nullopt;
  if (++characters.back() == kFirstSurrogate) characters.back() = kAfterSurrogates;
  return utf8::encode(characters);
}

std::optional<std::string> bytes_after(std::string_view start) {
  std::string bytes(trim_end(start, "\xFF"));
  if (bytes.empty()) return std::nullopt;
  bytes.back() = static_cast<char>(static_cast<unsigned char>(bytes.back()) + 1);
  return bytes;
}

}  // namespace

void Leaf::set_bounds(FieldMetrics& metrics, const Value& least, const Value& greatest) const {
  if (mode != Mode::Bounds) return;
  const FieldType& type = field->type;
  // Iceberg orders -0.0 before 0.0, and SQL does not tell them apart.
  const bool is_real = type.id == TypeId::Float || type.id == TypeId::Double;
  metrics.lower = to_bound(type, is_real && least.real() == 0 ? Value::of_real(-0.0) : least);
  metrics.upper = to_bound(type, is_real && greatest.real() == 0 ? Value::of_real(0.0) : greatest);
  if (type.id != TypeId::String && type.id != TypeId::Binary) return;
  const bool is_text = type.id == TypeId::String;
  const auto start_of = [&](std::string_view text) {
    return is_text ? utf8::prefix(text, length) : text.substr(0, length);
  };
  metrics.lower = start_of(least.text());
  const std::string_view start = start_of(greatest.text());
  if (start.size() < greatest.text().size()) metrics.upper = is_text ? text_after(start) : bytes_after(start);
}

std::vector<Leaf> leaves_of(const TableMetadata& table) {
  constexpr std::size_t kUsualLength = 16;
  std::vector<Leaf> leaves;
  add_leaves(table, table.schema().fields, {.length = kUsualLength}, "", leaves);
  return leaves;
}

}  // namespace dipper::iceberg
