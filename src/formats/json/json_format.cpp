#include "formats/json/json_format.h"

#include <fmt/format.h>

#include <algorithm>

#include "common/buffer.h"
#include "common/error.h"
#include "common/text.h"
#include "formats/json/encoder.h"
#include "formats/json/layout.h"
#include "formats/json/value_reader.h"
#include "formats/text/transcoder.h"

namespace dipper::formats::json {
namespace {

static_assert(kReadPadding >= simdjson::SIMDJSON_PADDING);

class JsonDecoder final : public Decoder {
 public:
  JsonDecoder(const std::vector<Field>& columns, const Options& options)
      : options_(options), keys_(columns, options), layouts_(columns.size()), seen_(columns.size()) {
    for (const Field& column : columns) readers_.emplace_back(column.type, options);
  }

  std::size_t decode_run(std::span<const std::string_view> values, Targets targets, std::size_t row,
                         std::vector<Fault>& faults) override {
    aim(targets);
    std::size_t count = 0;
    for (; count < values.size() && faults.empty(); ++count) {
      if (read_by_layout(values[count], row + count)) continue;
      judge_all(targets, row + count, faults, [&] { parse(values[count], targets, row + count, faults); });
    }
    return count;
  }

 private:
  void decode_columns(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) override {
    decode_run({&value, 1}, targets, row, faults);
  }

  void aim(Targets targets) {
    wanted_.clear();
    for (std::size_t column = 0; column < targets.size(); ++column) {
      if (targets[column] != nullptr) wanted_.emplace_back(column, targets[column]);
    }
  }

  /// False if the value must be parsed, which also finds what is wrong with it.
  bool read_by_layout(std::string_view value, std::size_t row) {
    if (!layouts_.match(value)) return false;
    bool stored = true;
    for (const auto& [column, target] : wanted_) {
      stored = stored && store_written(layouts_.value(value, column), *target, row, options_);
    }
    if (stored) return true;
    for (const auto& [column, target] : wanted_) target->reopen(row);
    return false;
  }

  void parse(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) {
    if (value.starts_with(kByteOrderMark)) value.remove_prefix(kByteOrderMark.size());
    while (value.ends_with('\0')) value.remove_suffix(1);

    std::ranges::fill(seen_, 0);
    if (value.starts_with('{') || !is_null_row(value)) read_document(value, targets, row, faults);
    for (std::size_t column = 0; column < targets.size(); ++column) {
      if (targets[column] != nullptr && seen_[column] == 0) targets[column]->set_null(row);
    }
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

  void read_document(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) {
    ondemand::document document = checked(parser_.iterate(set_apart(value)));
    for (auto entry : checked(document.get_object())) {
      ondemand::field field = checked(std::move(entry));
      const std::size_t column = keys_.find(field.escaped_key(), [&] { return checked(field.unescaped_key(true)); });
      if (column == KeyIndex::kNoField || targets[column] == nullptr) continue;
      if (std::exchange(seen_[column], 1) != 0) {
        targets[column]->reopen(row);
        std::erase_if(faults, [&](const Fault& fault) { return fault.column == column; });
      }
      judge(targets, column, row, faults, [&] { readers_[column].read(field.value(), *targets[column], row); });
    }
    if (!document.at_end()) throw not_json("more follows its first object");
    std::ranges::sort(faults, {}, &Fault::column);
    layouts_.learn(value, keys_);
  }

  const Options& options_;
  ondemand::parser parser_;
  std::string copy_;
  KeyIndex keys_;
  RecentLayouts layouts_;
  std::vector<std::pair<std::size_t, ColumnWriter*>> wanted_;
  std::vector<ValueReader> readers_;
  std::vector<std::uint8_t> seen_;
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
