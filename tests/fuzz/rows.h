#pragma once

#include <fmt/format.h>

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "common/buffer.h"
#include "common/strings/utf8.h"
#include "formats/codec.h"
#include "formats/text/printing.h"
#include "formats/vectors/batch.h"
#include "target.h"

namespace dipper::fuzz {

/// A value with only its padding after it, so that the sanitizer sees a read beyond that.
inline Buffer padded(std::string_view value, char following) {
  Buffer bytes;
  bytes.assign(value);
  std::fill_n(bytes.data() + bytes.size(), kReadPadding, following);
  return bytes;
}

/// The parts of a type that a query reads. Each set bit leaves out a struct's field, or most of a map's entries.
inline formats::Projection projection_of(const Type& type, std::uint64_t& bits) {
  if (!type.is_nested() || type.kind == Kind::Union || bits == 0) return formats::Projection::whole();
  const auto next_is_set = [&] { return (std::exchange(bits, bits >> 1) & 1) != 0; };
  formats::Projection projection;
  for (std::size_t index = 0; index < type.fields.size(); ++index) {
    if (type.kind == Kind::Struct && next_is_set()) continue;
    projection.children[index] = projection_of(type.fields[index].type, bits);
  }
  if (type.kind == Kind::Map && type.fields[0].type.kind == Kind::String && next_is_set()) projection.keys = {"x"};
  return projection;
}

/// Decodes runs of values as a scan does. The projection must outlive it.
class Rows {
 public:
  Rows(const std::vector<Type>& types, const formats::Projection& projection) : batch_(types), targets_(types.size()) {
    for (std::size_t column = 0; column < types.size(); ++column) {
      if (const formats::Projection* const part = projection.child(column)) {
        (targets_[column] = &batch_.writer(column))->project(*part);
      }
    }
  }

  /// Adds a row for each value, and returns the number of the first.
  std::size_t add(formats::Decoder& decoder, std::span<const std::string_view> values) {
    const std::size_t first = faults_.size();
    faults_.resize(first + values.size());
    for (std::size_t done = 0; done < values.size();) {
      std::vector<formats::Fault> faults;
      done += decoder.decode_run(values.subspan(done), targets_, first + done, faults);
      for (const auto& [column, reason] : faults) {
        faults_[first + done - 1] += fmt::format("; {}: {}", column ? std::to_string(*column) : "all", reason);
      }
    }
    return first;
  }

  [[nodiscard]] bool has_faults(std::size_t row) const { return !faults_[row].empty(); }

  /// One cell as JSON.
  std::string cell(std::size_t row, std::size_t column) {
    std::string text;
    print_json(text, batch_.view(faults_.size()).columns[column], row, {});
    return text;
  }

  /// The wanted cells as JSON, then the faults.
  std::string text(std::size_t row) {
    const formats::RowsView view = batch_.view(faults_.size());
    std::string text;
    for (std::size_t column = 0; column < targets_.size(); ++column) {
      if (targets_[column] != nullptr) print_json(text += ' ', view.columns[column], row, {});
    }
    text += faults_[row];
    require_same(text, utf8::repair(text), "rows and faults are UTF-8");
    return text;
  }

 private:
  formats::Batch batch_;
  std::vector<formats::ColumnWriter*> targets_;
  std::vector<std::string> faults_;
};

}  // namespace dipper::fuzz
