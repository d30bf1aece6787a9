#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "formats/avro/coders.h"
#include "formats/avro/reader.h"
#include "formats/schema/frame.h"

namespace dipper::formats::avro {
namespace {

class AvroDecoder final : public DatumDecoder {
 public:
  AvroDecoder(const Node& writer, const std::vector<Field>& columns, const Node* reader, const ReadOptions& options)
      : root_(writer),
        resolution_(writer, columns, reader, options.has_one_record_type),
        options_(options),
        reader_(options.clock) {}

  [[nodiscard]] std::optional<std::vector<std::string>> unmatched_names() const override {
    return is_matched_ ? std::nullopt : std::optional(names_);
  }

 private:
  void decode_columns(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) override {
    if (root_.is_whole_value) {
      sized_.clear();
      append_sized(sized_, value);
      value = sized_;
    }
    ByteReader& in = reader_.in;
    reader_.begin(value);
    in.take(options_.skipped_bytes);
    const Step* record = &resolution_.row();
    if (record->writer != nullptr && record->writer->form == Form::Union) {
      record = record->parts[take_index(in, record->parts.size(), "a union")].step;
    }
    if (!is_matched_) note(*record);

    ByteReader rest = in;  // A copy stays in registers while the fields that nobody wants are passed over.
    for (const Step::Part& field : record->parts) {
      if (field.step != nullptr && targets[field.target] != nullptr) {
        in = rest;
        if (!judge(targets, field.target, row, faults,
                   [&] { reader_.read(*field.step, *targets[field.target], row); })) {
          reader_.begin(rest.rest());
          reader_.skip(*field.writer);
        }
        rest = in;
      } else {
        rest = reader_.skipped(rest, *field.writer, 0);
      }
    }
    for (const Step::Absent& absent : record->absent) {
      if (targets[absent.target] != nullptr) {
        judge(targets, absent.target, row, faults, [&] { reader_.read_absent(absent, *targets[absent.target], row); });
      }
    }
    set_rest(rest.rest());
    if (rest.done() || options_.allows_more) return;
    const bool is_explained = options_.is_framed || frame_of(value) != Frame::None;
    throw BadValue(fmt::format(
        "the value has {} more than its Avro schema needs{}",
        rest.rest().size() == 1 ? "1 byte" : fmt::format("{} bytes", rest.rest().size()),
        is_explained ? "" : "; check the schema and the format, or set avro.serde.type=none to ignore the rest"));
  }

  [[gnu::noinline]] void note(const Step& record) {
    is_matched_ = has_column(record);
    if (is_matched_ || !seen_.insert(&record).second) return;
    if (record.writer == nullptr && record.parts[0].writer->form != Form::Null) names_.emplace_back("value");
    if (record.writer == nullptr) return;
    for (const Member& member : record.writer->members) names_.push_back(member.name);
  }

  const Node& root_;
  Resolution resolution_;
  ReadOptions options_;
  Reader reader_;
  std::string sized_;
  bool is_matched_ = false;
  /// The record types so far that have no column, and their fields.
  std::set<const Step*> seen_;
  std::vector<std::string> names_;
};

}  // namespace

std::unique_ptr<DatumDecoder> make_decoder(const Node& writer, const std::vector<Field>& columns, const Node* reader,
                                           const ReadOptions& options) {
  return std::make_unique<AvroDecoder>(writer, columns, reader, options);
}

}  // namespace dipper::formats::avro
