#pragma once

#include <memory>
#include <string>
#include <vector>

#include "common/buffer.h"
#include "common/cancellation.h"
#include "formats/codec.h"
#include "formats/text/printing.h"
#include "formats/vectors/batch.h"

namespace dipper::test {

inline const Cancellation kNever;

/// One row of some columns, to decode into and to encode from.
class Row {
 public:
  explicit Row(const std::vector<Field>& columns) : batch_(types_of(columns)), targets_(columns.size()) {
    for (std::size_t column = 0; column < columns.size(); ++column) targets_[column] = &batch_.writer(column);
  }

  void set(std::size_t column, const Value& value) { batch_.writer(column).set_value(0, value); }
  [[nodiscard]] Value get(std::size_t column) { return batch_.view(1).columns[column].value(0); }
  void leave_out(std::size_t column) { targets_[column] = nullptr; }

  /// `following` fills the padding, where a fetched batch has the bytes of other records.
  Row& decode(formats::Decoder& decoder, const std::string& value, char following = ' ') {
    Buffer bytes;
    bytes.assign(value);
    std::fill_n(bytes.data() + bytes.size(), kReadPadding, following);
    decoder.decode(bytes.view(), targets_, 0, faults_);
    return *this;
  }

  std::string encode(formats::Encoder& encoder) {
    std::string value;
    encoder.encode(batch_.view(1).columns, 0, value);
    return value;
  }

  /// The row as JSON, then its faults.
  std::string text() {
    std::string text;
    for (const formats::ColumnReader& column : batch_.view(1).columns) print_json(text += ' ', column, 0, {});
    for (const formats::Fault& fault : faults_) text += "; " + fault.reason;
    return text;
  }

 private:
  static std::vector<Type> types_of(const std::vector<Field>& columns) {
    std::vector<Type> types;
    for (const Field& column : columns) types.push_back(column.type);
    return types;
  }

  formats::Batch batch_;
  std::vector<formats::ColumnWriter*> targets_;
  std::vector<formats::Fault> faults_;
};

}  // namespace dipper::test
