#include "formats/inference/csv_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "formats/exact_double.h"
#include "formats/hive/separated.h"
#include "formats/inference/csv_cells.h"
#include "formats/simd/find_bytes.h"
#include "formats/text/times.h"
#include "formats/text/transcoder.h"

namespace dipper::formats::inference {
namespace {

/// A number of up to 17 digits with a fraction is taken for a printed DOUBLE.
bool is_kept_by_double(std::string_view number) {
  constexpr std::size_t kSureWholeDigits = 15;
  constexpr std::ptrdiff_t kPrintedDigits = 17;
  const std::string_view digits = trim(number.substr(0, number.find_first_of("eE")), "-0.");
  return !is_digit(number.back()) ||
         (number.find('.') <= kSureWholeDigits && std::ranges::count_if(digits, is_digit) <= kPrintedDigits) ||
         double_keeps(number);
}

class InferredCsvDecoder final : public Decoder {
 public:
  InferredCsvDecoder(FileDialect dialect, std::size_t width)
      : dialect_(std::move(dialect)),
        rows_({dialect_.separator}, width),
        is_simple_(dialect_.separator.size() == 1 && !dialect_.is_padded),
        ends_(width) {}

  [[nodiscard]] std::optional<Fault> first_unparsed() const override { return remark_; }

 private:
  void decode_columns(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) override {
    const PlainRow found = is_simple_ ? cut_plain_row(value, dialect_.separator[0], ends_) : PlainRow();
    if (!found.is_plain || found.fields != targets.size()) return decode_any_row(value, targets, row, faults);
    is_ascii_ = found.is_ascii;
    for (std::size_t field = 0; field < targets.size(); ++field) {
      if (targets[field] == nullptr) continue;
      const std::size_t begin = field == 0 ? 0 : ends_[field - 1] + 1;
      std::string_view text(value.data() + begin, ends_[field] - begin);
      const bool is_quoted = text.starts_with('"');
      if (is_quoted) text = {text.data() + 1, text.size() - 2};
      if (store_common(text, field, *targets[field], row)) continue;
      judge(targets, field, row, faults, [&] { store(text, is_quoted, field, *targets[field], row); });
    }
  }

  void decode_any_row(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) {
    if (const std::string_view flaw = rows_.cut(value); !flaw.empty()) throw Malformed(std::string(flaw));
    const std::span<const CsvRows::Cell> cells = rows_.cells();
    if (rows_.count() > cells.size()) refuse_more_fields(value);
    for (std::size_t field = 0; field < cells.size(); ++field) {
      if (targets[field] == nullptr) continue;
      judge(targets, field, row, faults,
            [&] { store(field_text(rows_, field, dialect_), cells[field].is_quoted, field, *targets[field], row); });
    }
    set_all_null(targets.subspan(cells.size()), row);
    if (cells.size() == targets.size() || remark_) return;
    remark_ = {std::nullopt, fmt::format("the row {} has only {} of {} fields, so the others are NULL", excerpt(value),
                                         cells.size(), targets.size())};
  }

  /// Empty fields at the end do not count.
  void refuse_more_fields(std::string_view value) const {
    const std::string_view last = rows_.cells().back().raw;
    const std::string_view rest = value.substr(last.data() + last.size() - value.data());
    if (rest.find_first_not_of(dialect_.separator + "\" ") == std::string_view::npos) return;
    throw Malformed(fmt::format("{} has {} fields, but the file has {} columns", excerpt(value), rows_.count(),
                                rows_.cells().size()));
  }

  /// Stores the commonest forms of a plain row's field, which cannot be at fault. False for any other.
  bool store_common(std::string_view text, std::size_t field, ColumnWriter& column, std::size_t row) const {
    static constexpr auto kTens = [] {
      std::array<double, 16> tens{};
      std::ranges::copy_n(kPowersOfTen.begin(), tens.size(), tens.begin());
      return tens;
    }();
    const Kind kind = column.type().kind;
    if (kind == Kind::String) {
      if (!is_ascii_ || is_null_cell(text, /*is_quoted=*/false)) return false;
      column.set_padded_text(row, text);
      return true;
    }
    if (kind == Kind::Timestamp || kind == Kind::Date) {
      constexpr std::size_t kDateSize = 10;
      const bool is_plain_date = kind == Kind::Date && text.size() == kDateSize && text[4] == '-' && text[7] == '-';
      if (kind == Kind::Date && (!is_plain_date || !is_digit(text.back()))) return false;
      const std::optional<std::int64_t> time = is_plain_date ? parse_date(text) : parse_plain_time(text);
      if (time) column.set_integer(row, *time);
      return time.has_value();
    }
    std::int64_t digits = 0;
    std::size_t scale = 0;
    if (!read_short_number(text, style_of(field) == CellStyle::DecimalComma ? ',' : '.', digits, scale)) return false;
    // Both numbers are exact, so the quotient is the nearest DOUBLE.
    if (kind == Kind::Double) column.set_real(row, static_cast<double>(digits) / kTens[scale]);
    if (kind == Kind::BigInt) column.set_integer(row, digits);
    return kind == Kind::Double || (kind == Kind::BigInt && scale == 0);
  }

  [[nodiscard]] CellStyle style_of(std::size_t field) const { return static_cast<CellStyle>(dialect_.styles[field]); }

  void store(std::string_view text, bool is_quoted, std::size_t field, ColumnWriter& column, std::size_t row) {
    const Type& type = column.type();
    if (type.kind == Kind::String) {
      if (is_null_cell(text, is_quoted)) return column.set_null(row);
      require_utf8(text);
      return column.set_text(row, text);
    }
    text = trim(text);
    if (is_blank_cell(text)) return column.set_null(row);
    if (type.is_numeric()) {
      const std::optional<std::string_view> number = number_in(text, style_of(field), scratch_);
      if (number && store_number(*number, column, row)) return;
    } else if (type.is_time()) {
      const std::optional<CellTime> time = time_in(text, style_of(field));
      if (time && type.kind == Kind::Timestamp) return column.set_integer(row, time->micros);
      if (time && !time->has_clock) return column.set_integer(row, calendar::day_of(time->micros));
    } else if (const std::optional<bool> truth = truth_in(text)) {
      return column.set_integer(row, *truth ? 1 : 0);
    }
    throw BadValue(fmt::format("{} does not fit {}, the type of the values in the sample", excerpt(text), type.name()));
  }

  static bool store_number(std::string_view number, ColumnWriter& column, std::size_t row) {
    const Type& type = column.type();
    if (type.kind == Kind::Double) {
      const std::optional<double> real = is_kept_by_double(number) ? parse_number<double>(number) : std::nullopt;
      if (real) column.set_real(row, *real);
      return real.has_value();
    }
    std::optional<Int128> digits;
    if (type.kind == Kind::BigInt) {
      digits = parse_number<std::int64_t>(number);
    } else if (const std::optional<Decimal> exact = exact_decimal(number); exact && exact->scale <= type.scale) {
      digits = exact->fit(type.precision, type.scale);
    }
    if (digits) column.set_unscaled(row, *digits);
    return digits.has_value();
  }

  FileDialect dialect_;
  CsvRows rows_;
  /// Whether the dialect lets a row be cut as a plain one.
  bool is_simple_;
  /// The end of each field of the last plain row, and whether that row is ASCII.
  std::vector<std::uint32_t> ends_;
  bool is_ascii_ = false;
  std::string scratch_;
  std::optional<Fault> remark_;
};

class InferredCsvFormat final : public SeparatedFormat {
 public:
  using SeparatedFormat::SeparatedFormat;

  [[nodiscard]] std::unique_ptr<Decoder> decoder(const Cancellation& /*cancellation*/) const override {
    throw Error(ErrorCode::Internal, "inferred CSV is decoded only by its file's dialect");
  }
  [[nodiscard]] std::unique_ptr<Encoder> encoder(const Cancellation& /*cancellation*/) const override {
    throw Error(ErrorCode::Unsupported, "a file in FROM cannot be written");
  }
  [[nodiscard]] std::unique_ptr<Decoder> file_decoder(const FileDialect& dialect, std::size_t width) const override {
    return std::make_unique<InferredCsvDecoder>(dialect, width);
  }
  [[nodiscard]] std::string_view field_separator() const override { return marks_.separator; }
  [[nodiscard]] std::optional<bool> is_quoted() const override { return true; }
  [[nodiscard]] const CsvMarks& marks() const override { return marks_; }

 private:
  CsvMarks marks_{","};
};

}  // namespace

std::unique_ptr<Format> make_inferred_csv_format(const Declaration& declaration) {
  return std::make_unique<InferredCsvFormat>(declaration.columns);
}

}  // namespace dipper::formats::inference
