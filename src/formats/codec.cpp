#include "formats/codec.h"

#include <fmt/format.h>

#include "common/text.h"

namespace dipper::formats {

void Decoder::decode(std::string_view value, Targets targets, std::size_t row, std::vector<Fault>& faults) {
  judge_all(targets, row, faults, [&] { decode_columns(value, targets, row, faults); });
}

std::size_t Decoder::decode_run(std::span<const std::string_view> values, Targets targets, std::size_t row,
                                std::vector<Fault>& faults) {
  std::size_t count = 0;
  for (; count < values.size() && faults.empty(); ++count) decode(values[count], targets, row + count, faults);
  return count;
}

void throw_misfit(std::string_view text, const Type& type, std::string_view advice) {
  throw BadValue(fmt::format("{} is not a valid {}{}", excerpt(text), type.name(), advice));
}

}  // namespace dipper::formats
