// Functions that read JSON text.
#include <fmt/format.h>

#include "common/buffer.h"
#include "common/error.h"
#include "common/strings/text.h"
#include "engine/functions/families.h"
#include "formats/json/json_format.h"
#include "formats/json/path.h"
#include "formats/json/path_reader.h"
#include "hiveql/parser.h"

namespace dipper::engine {
namespace {

using formats::json::Path;
using formats::json::PathSpec;
using std::string_view;

/// Reads what some paths or keys find in JSON texts. The first argument is the text, and each other gives a column.
class PathReader {
 public:
  explicit PathReader(bool takes_keys) : takes_keys_(takes_keys) {}

  void read(Arguments arguments, formats::Targets targets, std::size_t first_row, std::size_t rows) {
    const bool decodes = prepare_decoder(arguments.subspan(1), rows);
    for (std::size_t row = 0; row < rows;) {
      if (arguments[0].is_null(row)) {
        formats::set_all_null(targets, first_row + row++);
      } else if (decodes) {
        row = decode_run(arguments[0], targets, first_row, row, rows);
      } else {
        parse_row(arguments, targets, first_row, row++);
      }
    }
  }

 private:
  /// False unless the paths are constant, and there are enough rows to pay for a decoder.
  bool prepare_decoder(Arguments paths, std::size_t rows) {
    constexpr std::size_t kFewRows = 16;
    std::vector<PathSpec> specs;
    for (const formats::ColumnReader& path : paths) {
      if (!path.is_constant() || path.is_null(0)) return false;
      specs.push_back({std::string(path.text(0)), takes_keys_});
    }
    if (specs == specs_) return true;
    if (rows < kFewRows) return false;
    decoder_ = formats::json::make_path_decoder(specs);
    specs_ = std::move(specs);
    return true;
  }

  /// Decodes some rows from `row` on, and returns the next.
  std::size_t decode_run(const formats::ColumnReader& texts, formats::Targets targets, std::size_t first_row,
                         std::size_t row, std::size_t rows) {
    constexpr std::size_t kRunBytes = 64 << 10;
    std::size_t end = row;
    padded_.clear();
    while (end < rows && !texts.is_null(end) && padded_.size() < kRunBytes) padded_ += texts.text(end++);
    padded_.append(kReadPadding, ' ');
    run_.clear();
    for (std::size_t at = 0; row + run_.size() < end; at += run_.back().size()) {
      run_.push_back(string_view(padded_).substr(at, texts.text(row + run_.size()).size()));
    }
    std::vector<formats::Fault> faults;
    for (std::size_t done = 0; done < run_.size();) {
      done += decoder_->decode_run(std::span(run_).subspan(done), targets, first_row + row + done, faults);
    }
    return end;
  }

  void parse_row(Arguments arguments, formats::Targets targets, std::size_t first_row, std::size_t row) const {
    const auto root = formats::json::parse_document(arguments[0].text(row));
    for (std::size_t column = 0; column < targets.size(); ++column) {
      const formats::ColumnReader& path = arguments[column + 1];
      std::optional<std::string> text;
      if (root && !path.is_null(row)) {
        text = (takes_keys_ ? Path::of_key(path.text(row)) : Path(path.text(row))).find(*root);
      }
      text ? targets[column]->set_text(first_row + row, *text) : targets[column]->set_null(first_row + row);
    }
  }

  bool takes_keys_;
  std::vector<PathSpec> specs_;
  std::shared_ptr<formats::Decoder> decoder_;
  std::string padded_;
  std::vector<string_view> run_;
};

/// Writes a STRING, a struct of them, or for keys an array of one such struct.
Kernel path_kernel(bool takes_keys) {
  return
      [reader = PathReader(takes_keys)](Arguments arguments, formats::ColumnWriter& result, std::size_t rows) mutable {
        const bool is_array = result.type().kind == Kind::Array;
        std::size_t first_row = 0;
        for (std::size_t row = 0; is_array && row < rows; ++row) first_row = result.set_items(row, 1) - row;
        formats::ColumnWriter& values = is_array ? result.child(0) : result;
        std::vector<formats::ColumnWriter*> targets;
        for (std::size_t field = 0; field + 1 < arguments.size(); ++field) {
          targets.push_back(values.type().is_nested() ? &values.child(field) : &values);
        }
        reader.read(arguments, targets, first_row, rows);
      };
}

Typed bind_json_read(Binding& call) {
  try {
    const Type type = hiveql::parse_type(call.known(1).text());
    formats::json::check_types({{"v", type}});
    return call.kernel(type);
  } catch (const Error& error) {
    throw error.within("in the type for json_read");
  }
}

void json_read(Arguments arguments, formats::ColumnWriter& result, std::size_t rows) {
  const formats::json::Options options({});
  const auto decoder = formats::json::make_value_decoder(options);
  const std::array targets{&result};
  std::vector<formats::Fault> faults;
  Buffer record;
  for (std::size_t row = 0; row < rows; ++row) {
    const string_view text = arguments[0].is_null(row) ? "" : trim(arguments[0].text(row));
    record.assign(text.empty() ? "null" : text);
    decoder->decode(record.view(), targets, row, faults);
    if (faults.empty()) continue;
    throw Error(ErrorCode::InvalidArgument,
                fmt::format("json_read cannot read {}: {}", excerpt(text), faults[0].reason),
                Hint{"get_json_object gives NULL for such text"});
  }
}

}  // namespace

Functions json_functions() {
  return {
      {"get_json_object",
       "What a path such as `$.a[0].b`, `$.a[*]` or `$['a.b']` finds, or NULL.",
       {infallible({"(string json, string path) -> string", path_kernel(/*takes_keys=*/false)})}},
      {"$json_paths",
       "",
       {infallible({"(string json, string paths...) -> struct", path_kernel(/*takes_keys=*/false)})}},
      {"json_read",
       "JSON as a value of a type, such as `'struct<a:int>'`.",
       {{"(string json, text type) -> any", bind_json_read, json_read}}},
      {"json_tuple",
       "A table function: one row with a column for each key of an object.",
       {{"(string json, string key, string more...) -> rows", bind_text_tuple, path_kernel(/*takes_keys=*/true)}},
       Function::Use::Table},
  };
}

}  // namespace dipper::engine
