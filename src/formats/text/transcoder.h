#pragma once

#include <memory>
#include <optional>
#include <string>

#include "common/config/properties.h"
#include "formats/codec.h"
#include "formats/needle.h"

namespace dipper::formats {

/// A text format's `serialization.encoding`. It wraps decoders and encoders that know only UTF-8.
class Transcoder {
 public:
  /// Throws InvalidArgument.
  explicit Transcoder(const Properties& properties);

  [[nodiscard]] std::unique_ptr<Decoder> wrap(std::unique_ptr<Decoder> decoder) const;
  [[nodiscard]] std::unique_ptr<Encoder> wrap(std::unique_ptr<Encoder> encoder) const;
  /// What becomes of the spelling of the format that is wrapped.
  [[nodiscard]] Spelling wrap(Spelling spelling) const { return charset_ ? Spelling::Unknown : spelling; }

 private:
  /// Empty for UTF-8.
  std::optional<std::string> charset_;
};

}  // namespace dipper::formats
