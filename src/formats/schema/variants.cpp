#include "formats/schema/variants.h"

#include <algorithm>

#include "common/strings/text.h"

namespace dipper::formats {
namespace {

class VariantEncoder final : public Encoder {
 public:
  VariantEncoder(std::string frame, std::vector<Variant> variants)
      : frame_(std::move(frame)), variants_(std::move(variants)) {}

  void encode(Sources columns, std::size_t row, std::string& out) override {
    std::size_t homeless = 0;
    for (const Variant& variant : variants_) {
      const auto column =
          std::ranges::find_if(variant.lacking, [&](std::size_t at) { return !columns[at].is_null(row); });
      if (column == variant.lacking.end()) {
        return variant.encoder->encode(columns, row, out.append(frame_).append(variant.prefix));
      }
      homeless = std::max(homeless, *column);
    }
    throw UnfitColumn(homeless, variants_.size() == 1 ? "the schema has no such field"
                                                      : "no record type has both it and the row's other columns");
  }

 private:
  std::string frame_;
  std::vector<Variant> variants_;
};

}  // namespace

Error missing_column(std::string_view field) {
  return {ErrorCode::WrongType,
          fmt::format("the schema requires the field {}, but the table has no such column", excerpt(field)),
          Hint{"declare it, or declare no columns"}};
}

std::unique_ptr<Encoder> make_variant_encoder(std::string frame, std::vector<Variant> variants) {
  return std::make_unique<VariantEncoder>(std::move(frame), std::move(variants));
}

}  // namespace dipper::formats
