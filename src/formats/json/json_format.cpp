#include "formats/json/json_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "common/buffer.h"
#include "common/error.h"
#include "common/strings/text.h"
#include "formats/json/encoder.h"
#include "formats/json/value_reader.h"
#include "formats/text/transcoder.h"

namespace dipper::formats::json {
namespace {

static_assert(kReadPadding >= simdjson::SIMDJSON_PADDING);

/// Reads what a MemberFinder can find. Any other record goes to simdjson, which also finds what is wrong with it.
class JsonDecoder final : public Decoder {
 public:
  JsonDecoder(std::vector<Field> columns, const Options& options)
      : columns_(std::move(columns)), options_(options), projections_(columns_.size()) {}

  std::size_t decode_run(std::span<const std::string_view> values, Targets targets, std::size_t row,
                         std::vector<Fault>& faults) override {
    aim(targets);
    std::size_t count = 0;
    while (count < values.size() && faults.empty()) {
      if (options_.takes_shortcuts) {
        count += read_run(values.subspan(count), targets, row + count, faults);
      } else {
        parse_or_judge(values[count], targets, row + count, faults);
        ++count;
      }
    }
    return count;
  }

 private:
  void decode_columns(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) override {
    decode_run({&value, 1}, targets, row, faults);
  }

  /// Makes the readers anew if other parts are wanted than last time.
  void aim(Targets targets) {
    const auto projection_of = [](const ColumnWriter* target) {
      return target != nullptr ? &target->projection() : nullptr;
    };
    if (reader_ && std::ranges::equal(projections_, targets, {}, {}, projection_of)) return;
    std::ranges::transform(targets, projections_.begin(), projection_of);
    finder_.reset();
    reader_.emplace(columns_, projections_, options_).describe(wanted_ = {});
    finder_.emplace(wanted_, TokenIndex::Check::Structure);
  }

  /// As `decode_run`, but it may stop sooner.
  std::size_t read_run(std::span<const std::string_view> values, Targets targets, std::size_t row,
                       std::vector<Fault>& faults) {
    const std::size_t size = finder_->find(values);
    if (finder_->good() != 0) {
      reader_->read_run(*finder_, wanted_, [&](std::size_t column) -> ColumnWriter& { return *targets[column]; }, row);
    }
    std::size_t count = 0;
    std::size_t used = 0;
    for (; count < size && faults.empty(); ++count) {
      if (finder_->is_good(count)) {
        ++used;
        continue;
      }
      reopen_all(targets, row + count);
      parse_or_judge(values[count], targets, row + count, faults);
    }
    for (std::size_t ahead = count; ahead < size; ++ahead) reopen_all(targets, row + ahead);
    finder_->note_used(used);
    return count;
  }

  void parse_or_judge(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) {
    judge_all(targets, row, faults, [&] { parse(value, targets, row, faults); });
  }

  void parse(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) {
    if (value.starts_with(kByteOrderMark)) value.remove_prefix(kByteOrderMark.size());
    while (value.ends_with('\0')) value.remove_suffix(1);
    if (!value.starts_with('{') && is_null_row(value)) return set_all_null(targets, row);
    ondemand::document document = checked(parser_.iterate(set_apart(value)));
    reader_->read(
        ParsedValue(checked(document.get_value())),
        [&](std::size_t column) -> ColumnWriter& { return *targets[column]; }, row,
        [&](std::size_t column, auto step) {
          std::erase_if(faults, [&](const Fault& fault) { return fault.column == column; });
          judge(targets, column, row, faults, step);
        });
    if (!document.at_end()) throw not_json("more follows its first object");
    std::ranges::sort(faults, {}, &Fault::column);
  }

  [[nodiscard]] bool is_null_row(std::string_view value) const {
    if (value.empty() && !options_.empty_is_null) {
      throw BadValue("the value is empty; set text.null.empty.line to true to read it as a row of NULLs");
    }
    const std::string_view text = trim(value);
    if (value.empty() || text == "null") return true;
    if (!text.starts_with('{')) throw BadValue(fmt::format("the value {} is not a JSON object", excerpt(value)));
    return false;
  }

  /// In an unclosed value, simdjson takes the byte that follows for a token, and a comma there leads it out of bounds.
  /// The value is read where it lies only if that byte cannot begin a token.
  simdjson::padded_string_view set_apart(std::string_view value) {
    const std::string_view padded(value.data(), value.size() + kReadPadding);
    if (static_cast<unsigned char>(padded[value.size()]) <= ' ') {
      return simdjson::padded_string_view(value, padded.size());
    }
    copy_ = value;
    return simdjson::pad(copy_);
  }

  std::vector<Field> columns_;
  const Options& options_;
  std::vector<const Projection*> projections_;
  std::optional<ObjectReader> reader_;
  Wanted wanted_;
  std::optional<MemberFinder> finder_;
  ondemand::parser parser_;
  std::string copy_;
};

class JsonFormat final : public Format {
 public:
  explicit JsonFormat(const Declaration& declaration)
      : Format(declaration.columns), options_(declaration.properties), transcoder_(declaration.properties) {
    check_types(columns());
  }

  [[nodiscard]] std::unique_ptr<Decoder> decoder(const Cancellation& /*cancellation*/) const override {
    return transcoder_.wrap(make_decoder(columns(), options_));
  }
  [[nodiscard]] std::unique_ptr<Encoder> encoder(const Cancellation& /*cancellation*/) const override {
    return transcoder_.wrap(make_variant(columns(), nullptr, options_).encoder);
  }
  [[nodiscard]] std::string_view framing_advice() const override { return kRegistryAdvice; }
  [[nodiscard]] Spelling spelling(const Type& type) const override {
    return transcoder_.wrap(type.is_text() ? Spelling::Json : Spelling::Unknown);
  }

 private:
  Options options_;
  Transcoder transcoder_;
};

}  // namespace

void check_types(const std::vector<Field>& columns) {
  refuse_kinds("JSON", columns, {Kind::Union, Kind::YearMonthInterval, Kind::DayTimeInterval, Kind::Void});
}

std::unique_ptr<Decoder> make_decoder(const std::vector<Field>& columns, const Options& options) {
  check_types(columns);
  return std::make_unique<JsonDecoder>(columns, options);
}

}  // namespace dipper::formats::json

namespace dipper::formats {

std::unique_ptr<Format> make_json_format(const Declaration& declaration) {
  return std::make_unique<json::JsonFormat>(declaration);
}

}  // namespace dipper::formats
