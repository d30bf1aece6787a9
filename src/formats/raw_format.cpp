#include "formats/raw_format.h"

#include <fmt/format.h>

#include "formats/bytes.h"
#include "formats/text/transcoder.h"
#include "formats/vectors/cells.h"

namespace dipper::formats {
namespace {

class RawDecoder final : public Decoder {
  void decode_columns(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) override {
    if (targets[0] != nullptr) judge(targets, 0, row, faults, [&] { read(value, *targets[0], row); });
  }

  static void read(std::string_view value, ColumnWriter& column, std::size_t row) {
    const Type& type = column.type();
    const std::size_t width = storage_width(type);
    if (width == 0) return store_text(column, row, value);
    if (value.size() != width) {
      throw BadValue(fmt::format("a raw {} has {} bytes, not {}; the format lazysimple reads digits", type.name(),
                                 width, value.size()));
    }
    if (type.is_floating()) return column.set_real(row, big_endian_real(value));
    type.is_integer() ? store_integer(column, row, signed_number(value)) : store_boolean(column, row, value[0] != 0);
  }
};

class RawEncoder final : public Encoder {
 public:
  void encode(Sources columns, std::size_t row, std::string& out) override {
    const ColumnReader& column = columns[0];
    if (column.is_null(row)) throw UnfitColumn(0, "a raw value cannot be NULL; list `__value` to write a tombstone");
    storage_width(column.type()) == 0 ? out.append(column.text(row)) : out.append(java_bytes(column, row));
  }
};

class RawFormat final : public Format {
 public:
  RawFormat(const Field& column, const Properties& properties)
      : Format({column}), transcoder_(column.type.is_text() ? properties : Properties()) {}

  [[nodiscard]] std::unique_ptr<Decoder> decoder(const Cancellation& /*cancellation*/) const override {
    return transcoder_.wrap(std::make_unique<RawDecoder>());
  }
  [[nodiscard]] std::unique_ptr<Encoder> encoder(const Cancellation& /*cancellation*/) const override {
    return transcoder_.wrap(std::make_unique<RawEncoder>());
  }
  [[nodiscard]] Spelling spelling(const Type& /*type*/) const override { return transcoder_.wrap(Spelling::Plain); }
  [[nodiscard]] bool is_whole_text() const override {
    const Type& type = columns()[0].type;
    return type.kind == Kind::String && spelling(type) == Spelling::Plain;
  }

 private:
  Transcoder transcoder_;
};

}  // namespace

std::unique_ptr<Format> make_raw_format(const Declaration& declaration) {
  const Field column = declaration.columns.empty() ? Field{"value", Kind::String} : declaration.columns[0];
  const Kind kind = column.type.kind;
  if (declaration.columns.size() > 1 || kind == Kind::Void || kind == Kind::Decimal || kind > Kind::Binary) {
    throw Error(ErrorCode::InvalidArgument,
                "the format raw takes one column, of text, BINARY, BOOLEAN, an integer, FLOAT or DOUBLE",
                Hint{"declare one such column, or choose another format"});
  }
  return std::make_unique<RawFormat>(column, declaration.properties);
}

}  // namespace dipper::formats
