// OpenCSVSerde.
#include <fmt/format.h>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/hive/serdes.h"
#include "formats/text/transcoder.h"
#include "formats/vectors/cells.h"

namespace dipper::formats {
namespace {

constexpr std::string_view kLineEnds = "\r\n";

std::string character_property(const Properties& properties, std::string_view key, const std::string& otherwise) {
  const std::string text = find_property(properties, key).value_or(otherwise);
  if (text.empty()) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is empty", key), Hint{"give it a character"});
  }
  return std::string(utf8::prefix(text, 1));
}

/// Each is one character, of one or more bytes.
struct Marks {
  explicit Marks(const Properties& properties)
      : separator(character_property(properties, "separatorChar", ",")),
        quote(character_property(properties, "quoteChar", "\"")),
        written_escape(character_property(properties, "escapeChar", "\"")),
        read_escape(written_escape == "\"" ? "\\" : written_escape),
        quote_all(boolean_property(properties, "applyQuotesToAll", true)) {
    if (separator == quote || separator == read_escape || quote == read_escape) {
      throw Error(ErrorCode::InvalidArgument, "separatorChar, quoteChar and escapeChar must differ",
                  Hint{"to escape a quote by doubling it, leave out escapeChar"});
    }
  }

  std::string separator;
  std::string quote;
  std::string written_escape;
  std::string read_escape;
  bool quote_all;
};

/// Cuts one value into fields by opencsv's rules.
class FieldScanner {
 public:
  FieldScanner(const Marks& marks, std::string_view value) : marks_(marks), line_(value), rest_(value) {}

  /// Takes the next field, and puts its text in `field` unless that is null. False if it was the last.
  bool next(std::string* field) {
    field_ = field;
    started_ = false;
    while (!rest_.empty()) {
      if (accept(marks_.read_escape)) {
        escape();
      } else if (accept(marks_.quote)) {
        quote();
      } else if (!quoted_ && accept(marks_.separator)) {
        return true;
      } else if (!quoted_ && at_line_end()) {
        if (!trim(rest_, kLineEnds).empty()) throw Malformed("the value holds more than one CSV row");
        return false;
      } else {
        plain();
      }
    }
    if (quoted_) throw Malformed("a quote in the value is not closed");
    return false;
  }

 private:
  bool accept(std::string_view mark) {
    if (rest_.empty() || rest_[0] != mark[0] || !rest_.starts_with(mark)) return false;
    rest_.remove_prefix(mark.size());
    return true;
  }

  [[nodiscard]] bool at_line_end() const { return rest_.empty() || rest_[0] == '\n' || rest_[0] == '\r'; }

  void output(std::string_view text) {
    if (field_ != nullptr) field_->append(text);
  }

  void plain() {
    const bool ends_line = at_line_end();
    if (field_ != nullptr) *field_ += rest_[0];
    rest_.remove_prefix(1);
    if (ends_line) line_ = rest_;
    started_ = true;
  }

  void escape() {
    started_ = true;
    for (const std::string* mark : {&marks_.quote, &marks_.read_escape, &marks_.separator}) {
      if (accept(*mark)) return output(*mark);
    }
    output(marks_.read_escape);
  }

  void quote() {
    if ((quoted_ || started_) && accept(marks_.quote)) return output(marks_.quote);
    quoted_ = !quoted_;
    started_ = !started_;
    // A quote in the middle of a field is text, but opencsv does not look for one in a line's first three characters.
    const std::string_view before = line_.substr(0, line_.size() - rest_.size() - marks_.quote.size());
    if (field_ == nullptr || utf8::prefix(before, 2).size() == before.size() || before.ends_with(marks_.separator) ||
        rest_.starts_with(marks_.separator) || at_line_end()) {
      return;
    }
    const bool only_spaces = !field_->empty() && field_->find_first_not_of(kWhitespace) == std::string::npos;
    only_spaces ? field_->clear() : output(marks_.quote);
  }

  const Marks& marks_;
  /// From the start of the present line.
  std::string_view line_;
  std::string_view rest_;
  std::string* field_ = nullptr;
  bool quoted_ = false;
  bool started_ = false;
};

class CsvDecoder final : public Decoder {
 public:
  explicit CsvDecoder(const Marks& marks) : marks_(marks) {}

 private:
  void decode_columns(std::string_view value, Targets targets, std::size_t row,
                      std::vector<Fault>& /*faults*/) override {
    FieldScanner scanner(marks_, value);
    bool more = !value.empty();
    for (ColumnWriter* target : targets) {
      if (target == nullptr) {
        more = more && scanner.next(nullptr);
      } else if (more) {
        field_.clear();
        more = scanner.next(&field_);
        store_text(*target, row, field_);
      } else {
        target->set_null(row);
      }
    }
    while (more) more = scanner.next(nullptr);
  }

  const Marks& marks_;
  std::string field_;
};

class CsvEncoder final : public Encoder {
 public:
  explicit CsvEncoder(const Marks& marks) : marks_(marks) {}

  void encode(Sources columns, std::size_t row, std::string& out) override {
    for (const ColumnReader& column : columns) {
      if (&column != columns.data()) out += marks_.separator;
      if (!column.is_null(row)) write(column.text(row), out);
    }
  }

 private:
  void write(std::string_view text, std::string& out) const {
    const auto holds = [&](std::string_view mark) { return text.find(mark) != std::string_view::npos; };
    const bool escapes = holds(marks_.quote) || holds(marks_.written_escape);
    const bool quotes = marks_.quote_all || escapes || holds(marks_.separator) || holds("\n") || holds("\r");
    if (quotes) out += marks_.quote;
    for (; escapes && !text.empty(); text.remove_prefix(1)) {
      if (text.starts_with(marks_.quote) || text.starts_with(marks_.written_escape)) out += marks_.written_escape;
      out += text[0];
    }
    out += text;
    if (quotes) out += marks_.quote;
  }

  const Marks& marks_;
};

class CsvFormat final : public Format {
 public:
  CsvFormat(std::vector<Field> columns, const Properties& properties)
      : Format(std::move(columns)), marks_(properties), transcoder_(properties) {}

  [[nodiscard]] std::unique_ptr<Decoder> decoder(const Cancellation& /*cancellation*/) const override {
    return transcoder_.wrap(std::make_unique<CsvDecoder>(marks_));
  }
  [[nodiscard]] std::unique_ptr<Encoder> encoder(const Cancellation& /*cancellation*/) const override {
    return transcoder_.wrap(std::make_unique<CsvEncoder>(marks_));
  }
  [[nodiscard]] std::string_view field_separator() const override { return marks_.separator; }

 private:
  Marks marks_;
  Transcoder transcoder_;
};

}  // namespace

std::unique_ptr<Format> make_csv_format(const Declaration& declaration) {
  std::vector<Field> columns = declaration.columns;
  for (Field& column : columns) column.type = Kind::String;
  return std::make_unique<CsvFormat>(std::move(columns), declaration.properties);
}

}  // namespace dipper::formats
