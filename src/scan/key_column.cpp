#include "scan/key_column.h"

#include <fmt/format.h>

#include "common/strings/text.h"
#include "settings/topics.h"

namespace dipper::scan {
namespace {

constexpr std::string_view kPrefix = "dipper.key.";
/// What the formats call a value that is not a record.
constexpr const char* kWholeValue = "value";

formats::Declaration key_declaration(const Type* declared, const formats::Declaration& table) {
  const std::string format = lower(settings::kKeyFormat.read(table.properties));
  const bool has_schema = format == "avro" || format == "protobuf";
  const bool in_registry =
      settings::kKeyRegistry.is_given(table.properties) ? settings::kKeyRegistry.read(table.properties) : has_schema;

  formats::Declaration key{.properties = {{settings::kRecordFormat.key, format}}, .subject = table.subject};
  for (const auto& [name, value] : table.properties) {
    if (name.starts_with(kPrefix)) {
      const std::string own = name.substr(kPrefix.size());
      const bool is_dippers = own.starts_with("protobuf.") || own.starts_with("schema.registry.");
      key.properties[is_dippers ? "dipper." + own : own] = value;
    } else if (name.starts_with("hive.") ||
               (in_registry && name.starts_with("dipper.schema.registry.") && !name.ends_with(".subject"))) {
      key.properties.emplace(name, value);
    }
  }
  if (declared != nullptr) {
    key.columns = declared->kind == Kind::Struct ? declared->fields : std::vector<Field>{{kWholeValue, *declared}};
  }
  return key;
}

}  // namespace

KeyColumn::KeyColumn(std::string name, const Type* declared, const formats::Declaration& table,
                     const Cancellation& cancellation)
    : format_(formats::make_format(key_declaration(declared, table), cancellation)) {
  const std::vector<Field>& columns = format_->columns();
  if (columns.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("the key's column `{}` has no type", name),
                Hint{"declare it among the table's columns"});
  }
  is_record_ =
      (declared != nullptr && declared->kind == Kind::Struct) || columns.size() > 1 || columns[0].name != kWholeValue;
  field_ = {std::move(name), is_record_ ? Type::structure(columns) : columns[0].type};
}

KeyColumn::Decoder::Decoder(const KeyColumn& key, const Cancellation& cancellation)
    : is_record_(key.is_record_),
      decoder_(key.format_->decoder(cancellation)),
      targets_(key.format_->columns().size()) {}

std::optional<std::string> KeyColumn::Decoder::decode(std::optional<std::string_view> key,
                                                      formats::ColumnWriter& column, std::size_t row) {
  faults_.clear();
  if (key) {
    for (std::size_t index = 0; index < targets_.size(); ++index) {
      formats::ColumnWriter& target = is_record_ ? column.child(index) : column;
      targets_[index] = target.is_read() ? &target : nullptr;
    }
    padded_.assign(*key);
    decoder_->decode(padded_.view(), targets_, row, faults_);
  }
  if (!key || !faults_.empty()) column.set_null(row);
  return faults_.empty() ? std::nullopt : std::optional("in the key, " + faults_[0].reason);
}

}  // namespace dipper::scan
