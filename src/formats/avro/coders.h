#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "formats/avro/clock.h"
#include "formats/avro/node.h"
#include "formats/schema/schema.h"

/// The nodes and the columns must outlive what these make.
namespace dipper::formats::avro {

struct ReadOptions {
  Clock clock;
  /// `avro.serde.skip.bytes`
  std::size_t skipped_bytes = 0;
  /// Whether a frame stood before the value.
  bool is_framed = false;
  /// Whether bytes may follow the datum.
  bool allows_more = false;
  /// As in Resolution.
  bool has_one_record_type = false;
};

class DatumDecoder : public Decoder {
 public:
  /// The bytes that follow the last datum. Valid unless the value as a whole was at fault.
  [[nodiscard]] std::string_view rest() const { return rest_; }

 protected:
  void set_rest(std::string_view rest) { rest_ = rest; }

 private:
  std::string_view rest_;
};

std::unique_ptr<DatumDecoder> make_decoder(const Node& writer, const std::vector<Field>& columns, const Node* reader,
                                           const ReadOptions& options);

/// The zone must outlive the variants too. Throws WrongType if no record type suits the columns.
std::vector<Variant> make_variants(const Node& root, const std::vector<Field>& columns, const TimeZone& zone);

}  // namespace dipper::formats::avro
