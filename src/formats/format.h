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

/// What a table declares about the format of its values or its keys.
struct Declaration {
  /// Empty if a schema supplies the columns.
  std::vector<Field> columns;
  Properties properties;
  /// The schema registry subject to use, unless the properties name another subject.
  std::string subject;
};

inline constexpr std::string_view kRegistryAdvice =
    "it looks framed by a schema registry, so set dipper.schema.registry.url";

/// How a table's values are encoded. Thread-safe. The format and cancellation must outlive its decoders and encoders.
class Format {
 public:
  explicit Format(std::vector<Field> columns) : columns_(std::move(columns)) {}
  virtual ~Format() = default;

  /// The declared columns, unless the format or its schema changes or supplies them.
  [[nodiscard]] const std::vector<Field>& columns() const { return columns_; }
  [[nodiscard]] virtual std::unique_ptr<Decoder> decoder(const Cancellation& cancellation) const = 0;
  /// May register a schema. Throws Error.
  [[nodiscard]] virtual std::unique_ptr<Encoder> encoder(const Cancellation& cancellation) const = 0;
  /// Advice for a user whose unreadable value seems to begin with a schema registry's frame. May be empty.
  [[nodiscard]] virtual std::string_view framing_advice() const { return {}; }
  /// The separator between the fields of a line of text. Empty if the format has no separator.
  [[nodiscard]] virtual std::string_view field_separator() const { return {}; }
  /// How a field of this type, which must be text or BINARY, is spelled in a value's bytes.
  [[nodiscard]] virtual Spelling spelling(const Type& /*type*/) const { return Spelling::Unknown; }
  /// Whether the format's only column is the whole value, read as UTF-8.
  [[nodiscard]] virtual bool is_whole_text() const { return false; }
  /// The schema whose defaults and names shape the rows, or empty if there is none. May fetch the schema.
  [[nodiscard]] virtual std::string reader_schema(const Cancellation& /*cancellation*/) const { return {}; }

 private:
  std::vector<Field> columns_;
};

/// Builds the format that `dipper.format` or `kafka.serde.class` names. Fetches a schema only if the columns come from
/// the schema. Throws Error.
std::unique_ptr<Format> make_format(const Declaration& declaration, const Cancellation& cancellation);

/// Throws Unsupported if a column's type holds one of the kinds.
void refuse_kinds(std::string_view format, const std::vector<Field>& columns, std::initializer_list<Kind> kinds);

}  // namespace dipper::formats
