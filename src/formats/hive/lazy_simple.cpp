// LazySimpleSerDe: fields between separators, with another separator at each level of nesting.
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"
#include "formats/hive/serdes.h"
#include "formats/text/base64.h"
#include "formats/text/numbers.h"
#include "formats/text/printing.h"
#include "formats/text/times.h"
#include "formats/text/timestamp_formats.h"
#include "formats/text/transcoder.h"
#include "formats/vectors/cells.h"

namespace dipper::formats {
namespace {

/// Text that spells a number is that byte's code.
char byte_property(const Properties& properties, std::string_view key, char otherwise) {
  const std::string text = find_property(properties, key).value_or("");
  if (const auto code = parse_number<std::int8_t>(text)) return *code;
  if (text.empty()) return otherwise;
  if (static_cast<std::int8_t>(text[0]) >= 0) return text[0];
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} cannot be {}, which has several bytes", key, excerpt(text)),
              Hint{"give an ASCII character, or a byte's code from -128 to 127"});
}

std::string read_separators(const Properties& properties) {
  std::string separators{
      byte_property(properties, "field.delim", byte_property(properties, "serialization.format", 1)),
      byte_property(properties, "collection.delim", byte_property(properties, "colelction.delim", 2)),
      byte_property(properties, "mapkey.delim", 3)};
  for (const auto& [first, last] : {std::pair{4, 8}, {11, 11}, {14, 26}, {28, 31}, {128, 255}}) {
    for (int code = first; code <= last; ++code) separators += static_cast<char>(code);
  }
  if (boolean_property(properties, "hive.serialization.extend.additional.nesting.levels", false)) return separators;
  return separators.substr(0, boolean_property(properties, "hive.serialization.extend.nesting.levels", false) ? 24 : 8);
}

/// How many separators a value of this type uses.
std::size_t levels_of(const Type& type) {
  std::size_t inner = 0;
  for (const Field& field : type.fields) inner = std::max(inner, levels_of(field.type));
  return inner + (type.is_nested() ? 1 : 0) + (type.kind == Kind::Map ? 1 : 0);
}

struct Options {
  explicit Options(const Properties& properties)
      : separators(read_separators(properties)),
        null(find_property(properties, "serialization.null.format").value_or("\\N")),
        escape(properties.contains("escape.delim") ? std::optional(byte_property(properties, "escape.delim", '\\'))
                                                   : std::nullopt),
        escape_line_ends(boolean_property(properties, "serialization.escape.crlf", false)),
        last_takes_rest(boolean_property(properties, "serialization.last.column.takes.rest", false)),
        short_booleans(boolean_property(properties, "hive.lazysimple.extended_boolean_literal", false)),
        timestamps(properties) {}

  std::string separators;
  std::string null;
  std::optional<char> escape;
  bool escape_line_ends;
  bool last_takes_rest;
  bool short_booleans;
  TimestampFormats timestamps;
};

/// What is left of a text that is being cut. Empty once its last piece is taken.
using Rest = std::optional<std::string_view>;

class LazySimpleDecoder final : public Decoder {
 public:
  explicit LazySimpleDecoder(const Options& options) : options_(options) {}

  [[nodiscard]] std::optional<Fault> first_unparsed() const override { return unparsed_; }

 private:
  void decode_columns(std::string_view value, Targets targets, std::size_t row,
                      std::vector<Fault>& /*faults*/) override {
    Rest rest = value;
    for (ColumnWriter* const& target : targets) {
      const Rest field = options_.last_takes_rest && &target == &targets.back() ? rest : take(rest, 0);
      if (target == nullptr || read(field, *target, row, 1) || unparsed_ || !field || is_blank(*field)) continue;
      unparsed_ = {&target - targets.data(),
                   fmt::format("{} is not a valid {}", excerpt(*field), target->type().name())};
    }
  }

  [[nodiscard]] bool is_blank(std::string_view field) const {
    return field == options_.null || trim(field).empty() || equals_ignoring_case(field, "null");
  }

  /// Takes the text up to the level's separator.
  Rest take(Rest& rest, std::size_t level) const {
    if (!rest) return std::nullopt;
    const std::string_view text = *rest;
    const char separator = options_.separators[level];
    std::size_t end = options_.escape ? 0 : text.find(separator);
    while (end < text.size() && text[end] != separator) end += text[end] == options_.escape ? 2 : 1;
    rest = end < text.size() ? Rest(text.substr(end + 1)) : std::nullopt;
    return text.substr(0, end);
  }

  /// False if the field is NULL, as it is for whatever does not parse.
  bool read(Rest field, ColumnWriter& column, std::size_t row, std::size_t level) {
    const bool found =
        field && *field != options_.null &&
        (column.type().is_nested() ? read_nested(field, column, row, level) : read_scalar(*field, column, row));
    if (!found) column.set_null(row);
    return found;
  }

  bool read_nested(Rest rest, ColumnWriter& column, std::size_t row, std::size_t level) {
    const Type& type = column.type();
    if (type.kind == Kind::Union) {
      const auto tag = parse_number<std::size_t>(*take(rest, level));
      if (!tag || *tag >= type.fields.size()) return false;
      read(rest, choose_alternative(column, row, *tag), row, level + 1);
    } else if (type.kind == Kind::Struct) {
      for (std::size_t field = 0; field < type.fields.size(); ++field) {
        read(take(rest, level), column.child(field), row, level + 1);
      }
    } else if (rest->empty()) {
      column.begin_items(row);
    } else if (type.kind == Kind::Array) {
      for (column.begin_items(row); rest;) read(take(rest, level), column.child(0), column.add_item(row), level + 1);
    } else {
      read_map(rest, column, row, level);
    }
    return true;
  }

  void read_map(Rest rest, ColumnWriter& column, std::size_t row, std::size_t level) {
    MapFiller map(column, row);
    while (rest) {
      Rest value = take(rest, level);
      const std::string_view key = *take(value, level + 1);
      if (map.contains(key)) continue;
      const std::size_t item = map.entry(key).first;
      if (read(key, column.child(0), item, level + 2)) {
        read(value, column.child(1), item, level + 2);
      } else {
        column.drop_item(row);
      }
    }
  }

  bool read_scalar(std::string_view text, ColumnWriter& column, std::size_t row) {
    const Type& type = column.type();
    if (type.is_text()) {
      store_text(column, row, unescaped(text));
    } else if (type.kind == Kind::Binary) {
      column.set_text(row, decode_base64(text).value_or(std::string(text)));
    } else if (type.is_floating()) {
      const auto number = type.kind == Kind::Float ? std::optional<double>(parse_float(text)) : parse_double(text);
      if (!number) return false;
      column.set_real(row, *number);
    } else {
      const std::optional<Int128> number = parse_exact(text, type);
      if (!number) return false;
      column.set_unscaled(row, *number);
    }
    return true;
  }

  /// A value of a type that is stored as an integer.
  [[nodiscard]] std::optional<Int128> parse_exact(std::string_view text, const Type& type) const {
    if (type.is_integer()) {
      const auto number = parse_integer(text);
      return number && fits(*number, type.kind) ? number : std::nullopt;
    }
    if (type.kind == Kind::Decimal) {
      const auto number = Decimal::parse(trim(text), type.scale);
      return number ? number->fit(type.precision, type.scale) : std::nullopt;
    }
    if (type.kind == Kind::Date) return parse_date(text);
    if (type.is_time()) return options_.timestamps.parse(text, type.kind);
    const auto spells = [&](std::string_view word, std::string_view letters) {
      return equals_ignoring_case(text, word) ||
             (options_.short_booleans && text.size() == 1 && letters.find(text) != std::string_view::npos);
    };
    if (spells("true", "tT1")) return 1;
    return spells("false", "fF0") ? std::optional(0) : std::nullopt;
  }

  std::string_view unescaped(std::string_view text) {
    if (!options_.escape || text.find(*options_.escape) == std::string_view::npos) return text;
    text_.clear();
    for (std::size_t at = 0; at < text.size(); ++at) {
      char c = text[at];
      if (c == options_.escape && at + 1 < text.size()) {
        c = text[++at];
        if (c == 'r' || c == 'n') c = c == 'r' ? '\r' : '\n';
      }
      text_ += c;
    }
    return text_;
  }

  const Options& options_;
  std::string text_;
  std::optional<Fault> unparsed_;
};

class LazySimpleEncoder final : public Encoder {
 public:
  explicit LazySimpleEncoder(const Options& options) : options_(options) {}

  void encode(Sources columns, std::size_t row, std::string& out) override {
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (column > 0) out += options_.separators[0];
      const bool takes_rest = options_.last_takes_rest && column + 1 == columns.size();
      cutting_.assign(takes_rest ? 0 : 1, options_.separators[0]);
      blame(column, [&] { write(columns[column], row, 1, out); });
    }
  }

 private:
  void write(const ColumnReader& column, std::size_t row, std::size_t level, std::string& out) {
    const Type& type = column.type();
    if (column.is_null(row)) {
      out += options_.null;
    } else if (!type.is_nested()) {
      write_scalar(column, row, out);
    } else if (type.kind == Kind::Union) {
      const std::int64_t tag = column.child(0).integer(row);
      out += std::to_string(tag) + options_.separators[level];
      write(column.child(tag + 1), row, level + 1, out);
    } else if (type.kind == Kind::Struct) {
      for (std::size_t field = 0; field < type.fields.size(); ++field) {
        piece(field == 0, level, out, [&] { write(column.child(field), row, level + 1, out); });
      }
    } else {
      const duckdb_list_entry items = column.items(row);
      for (std::size_t item = items.offset; item < items.offset + items.length; ++item) {
        piece(item == items.offset, level, out, [&] { write_item(column, item, level + 1, out); });
      }
    }
  }

  void write_item(const ColumnReader& column, std::size_t item, std::size_t level, std::string& out) {
    if (column.type().kind == Kind::Array) return write(column.child(0), item, level, out);
    piece(true, level, out, [&] { write(column.child(0), item, level + 1, out); });
    out += options_.separators[level];
    write(column.child(1), item, level + 1, out);
  }

  /// Writes one of the pieces that a reader cuts at the level's separator.
  template <typename Write>
  void piece(bool is_first, std::size_t level, std::string& out, Write write_piece) {
    if (!is_first) out += options_.separators[level];
    cutting_ += options_.separators[level];
    write_piece();
    cutting_.pop_back();
  }

  void write_scalar(const ColumnReader& column, std::size_t row, std::string& out) {
    text_.clear();
    if (column.type().kind == Kind::Binary) {
      text_ = trim_end(encode_base64(column.text(row)), "=");
    } else {
      print_value(text_, column, row, {});
    }
    if (options_.escape && column.type().is_text()) return write_escaped(out);
    if (const std::size_t at = text_.find_first_of(cutting_); at != std::string::npos) {
      throw BadValue(fmt::format("{} holds the separator {}, and would not read back; {}", excerpt(text_),
                                 excerpt(text_.substr(at, 1)),
                                 column.type().is_text() ? "set escape.delim" : "choose another separator"));
    }
    out += text_;
  }

  void write_escaped(std::string& out) const {
    for (const char c : text_) {
      if (options_.escape_line_ends && (c == '\r' || c == '\n')) {
        out += {*options_.escape, c == '\r' ? 'r' : 'n'};
        continue;
      }
      if (c == options_.escape || options_.separators.find(c) != std::string::npos) out += *options_.escape;
      out += c;
    }
  }

  const Options& options_;
  /// The separators at which a reader would cut the text that is being written.
  std::string cutting_;
  std::string text_;
};

class LazySimpleFormat final : public Format {
 public:
  explicit LazySimpleFormat(const Declaration& declaration)
      : Format(declaration.columns), options_(declaration.properties), transcoder_(declaration.properties) {
    refuse_kinds("LazySimpleSerDe", columns(), {Kind::YearMonthInterval, Kind::DayTimeInterval, Kind::Void});
    for (const Field& column : columns()) {
      if (levels_of(column.type) < options_.separators.size()) continue;
      throw Error(ErrorCode::LimitExceeded,
                  fmt::format("the column `{}` is nested deeper than {} separators reach", column.name,
                              options_.separators.size()),
                  Hint{"hive.serialization.extend.additional.nesting.levels gives 154"});
    }
  }

  [[nodiscard]] std::unique_ptr<Decoder> decoder(const Cancellation& /*cancellation*/) const override {
    return transcoder_.wrap(std::make_unique<LazySimpleDecoder>(options_));
  }
  [[nodiscard]] std::unique_ptr<Encoder> encoder(const Cancellation& /*cancellation*/) const override {
    return transcoder_.wrap(std::make_unique<LazySimpleEncoder>(options_));
  }
  [[nodiscard]] std::string_view field_separator() const override { return {options_.separators.data(), 1}; }

 private:
  Options options_;
  Transcoder transcoder_;
};

}  // namespace

std::unique_ptr<Format> make_lazy_simple_format(const Declaration& declaration) {
  return std::make_unique<LazySimpleFormat>(declaration);
}

}  // namespace dipper::formats
