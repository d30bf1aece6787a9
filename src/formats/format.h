#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/cancellation.h"
#include "common/config/properties.h"
#include "common/types/type.h"
#include "formats/codec.h"
#include "formats/needle.h"

namespace dipper::formats {

/// What a table says about its values, or its keys.
struct Declaration {
  /// Empty if a schema is to give them.
  std::vector<Field> columns;
  Properties properties;
  /// The registry's subject, unless the properties name another.
  std::string subject;
};

inline constexpr std::string_view kRegistryAdvice =
    "it looks framed by a schema registry, so set dipper.schema.registry.url";

/// How one table's values are laid out. Thread-safe. It and the cancellation must outlive its decoders and encoders.
class Format {
 public:
  explicit Format(std::vector<Field> columns) : columns_(std::move(columns)) {}
  virtual ~Format() = default;

  /// The declared columns, unless the format or its schema has a say in them.
  [[nodiscard]] const std::vector<Field>& columns() const { return columns_; }
  [[nodiscard]] virtual std::unique_ptr<Decoder> decoder(const Cancellation& cancellation) const = 0;
  /// May register a schema. Throws Error.
  [[nodiscard]] virtual std::unique_ptr<Encoder> encoder(const Cancellation& cancellation) const = 0;
  /// What to tell a user whose value could not be read and begins like one of a schema registry's. May be empty.
  [[nodiscard]] virtual std::string_view framing_advice() const { return {}; }
  /// What stands between the fields of a line of text, if the format has such a thing.
  [[nodiscard]] virtual std::string_view field_separator() const { return {}; }
  /// How a field of this type, which is text or BINARY, stands in a value's bytes.
  [[nodiscard]] virtual Spelling spelling(const Type& /*type*/) const { return Spelling::Unknown; }
  /// Whether its only column is the value itself, read as UTF-8.
  [[nodiscard]] virtual bool is_whole_text() const { return false; }
  /// The schema whose defaults and names shape the rows, if there is one. May fetch it.
  [[nodiscard]] virtual std::string reader_schema(const Cancellation& /*cancellation*/) const { return {}; }

 private:
  std::vector<Field> columns_;
};

/// The format that `dipper.format` or `kafka.serde.class` names. It fetches a schema only if it takes its columns from
/// one. Throws Error.
std::unique_ptr<Format> make_format(const Declaration& declaration, const Cancellation& cancellation);

/// Throws Unsupported if a column's type holds one of the kinds.
void refuse_kinds(std::string_view format, const std::vector<Field>& columns, std::initializer_list<Kind> kinds);

}  // namespace dipper::formats
