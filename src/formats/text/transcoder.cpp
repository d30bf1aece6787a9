#include "formats/text/transcoder.h"

#include <fmt/format.h>

#include "common/buffer.h"
#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "formats/text/charset.h"

namespace dipper::formats {
namespace {

class CharsetDecoder final : public Decoder {
 public:
  CharsetDecoder(const std::string& name, std::unique_ptr<Decoder> inner) : charset_(name), inner_(std::move(inner)) {}

  [[nodiscard]] std::optional<Fault> first_unparsed() const override { return inner_->first_unparsed(); }

 private:
  void decode_columns(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) override {
    text_.assign(charset_.decode(value));
    inner_->decode(text_.view(), targets, row, faults);
  }

  Charset charset_;
  std::unique_ptr<Decoder> inner_;
  Buffer text_;
};

class CharsetEncoder final : public Encoder {
 public:
  CharsetEncoder(const std::string& name, std::unique_ptr<Encoder> inner)
      : name_(name), charset_(name), inner_(std::move(inner)) {}

  void encode(Sources columns, std::size_t row, std::string& out) override {
    text_.clear();
    inner_->encode(columns, row, text_);
    const std::string bytes = charset_.encode(text_);
    if (!utf8::is_ascii(text_) && charset_.decode(bytes) != text_) {
      throw BadValue(fmt::format("{} has no code for a character in {}", name_, excerpt(text_)));
    }
    out += bytes;
  }

 private:
  std::string name_;
  Charset charset_;
  std::unique_ptr<Encoder> inner_;
  std::string text_;
};

}  // namespace

Transcoder::Transcoder(const Properties& properties) {
  const std::string name(trim(find_property(properties, "serialization.encoding").value_or("UTF-8")));
  if (equals_ignoring_case(name, "UTF-8")) return;
  const Charset known(name);  // Refuses an unknown name now, not at the first record.
  charset_ = name;
}

std::unique_ptr<Decoder> Transcoder::wrap(std::unique_ptr<Decoder> decoder) const {
  return charset_ ? std::make_unique<CharsetDecoder>(*charset_, std::move(decoder)) : std::move(decoder);
}

std::unique_ptr<Encoder> Transcoder::wrap(std::unique_ptr<Encoder> encoder) const {
  return charset_ ? std::make_unique<CharsetEncoder>(*charset_, std::move(encoder)) : std::move(encoder);
}

}  // namespace dipper::formats
