#include "formats/inference/csv_format.h"

#include <boost/endian/conversion.hpp>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "common/strings/text.h"
#include "common/types/calendar.h"
#include "formats/exact_double.h"
#include "formats/hive/separated.h"
#include "formats/inference/csv_cells.h"
#include "formats/text/times.h"
#include "formats/text/transcoder.h"

namespace dipper::formats::inference {
namespace {

constexpr std::uint64_t kEachByte = 0x0101'0101'0101'0101;
constexpr std::uint64_t kTopBits = 0x80 * kEachByte;

/// The top bit of each byte of `word` that equals `byte`.
constexpr std::uint64_t bytes_equal(std::uint64_t word, unsigned char byte) {
  const std::uint64_t differences = word ^ (byte * kEachByte);
  return ~(((differences & ~kTopBits) + ~kTopBits) | differences) & kTopBits;
}

/// Reads the commonest numbers, which have at most 15 digits and no exponent. `scale` counts the digits after `point`.
inline bool read_short_number(std::string_view text, char point, std::int64_t& digits, std::size_t& scale) {
  constexpr std::size_t kSureDigits = 15;
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (text.empty() || text.size() > kSureDigits || (text[0] == '0' && text.size() > 1 && text[1] != point))
    return false;
  digits = 0;
  scale = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (is_digit(text[at])) {
      digits = (digits * 10) + (text[at] - '0');
    } else if (text[at] == point && scale == 0 && at + 1 < text.size()) {
      scale = text.size() - at - 1;
    } else {
      return false;
    }
  }
  if (is_negative) digits = -digits;
  return !is_negative || digits != 0;
}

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
        ends_(width + sizeof(std::uint64_t) + 1) {}

  [[nodiscard]] std::optional<Fault> first_unparsed() const override { return remark_; }

 private:
  void decode_columns(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) override {
    if (!is_simple_ || !cut_simple_row(value, targets.size())) return decode_any_row(value, targets, row, faults);
    for (std::size_t field = 0; field < targets.size(); ++field) {
      if (targets[field] == nullptr) continue;
      const std::size_t begin = field == 0 ? 0 : ends_[field - 1] + 1;
      const std::string_view text(value.data() + begin, ends_[field] - begin);
      if (store_common(text, field, *targets[field], row)) continue;
      judge(targets, field, row, faults, [&] { store(text, /*is_quoted=*/false, field, *targets[field], row); });
    }
  }

  /// Finds where the fields end, eight bytes at a time. False unless the row has `width` fields and no quote.
  bool cut_simple_row(std::string_view value, std::size_t width) {
    const auto separator = static_cast<unsigned char>(dialect_.separator[0]);
    std::uint32_t* const ends = ends_.data();
    std::size_t count = 0;
    std::uint64_t quotes = 0;
    std::uint64_t all = 0;
    for (std::size_t at = 0; at < value.size() && count < width; at += sizeof(std::uint64_t)) {
      const std::size_t left = value.size() - at;
      const std::uint64_t mask = left >= sizeof(std::uint64_t) ? UINT64_MAX : (std::uint64_t{1} << (8 * left)) - 1;
      const std::uint64_t word = boost::endian::load_little_u64(unsigned_data(value) + at) & mask;
      all |= word;
      quotes |= bytes_equal(word, '"');
      for (std::uint64_t marks = bytes_equal(word, separator) & mask; marks != 0; marks &= marks - 1) {
        ends[count++] = at + (std::countr_zero(marks) / 8);
      }
    }
    ends[count] = value.size();
    is_ascii_ = (all & kTopBits) == 0;
    return quotes == 0 && count + 1 == width;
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

  /// Stores the commonest forms of a simple row's field, which cannot be at fault. False for any other.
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
  bool is_simple_;
  /// The end of each field of the last simple row, and whether that row is ASCII.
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
