#include "formats/codec.h"

#include <boost/container/static_vector.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "common/strings/text.h"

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

std::size_t Decoder::decode_framed_run(Decoder* inner, std::string_view frame, std::span<const std::string_view> values,
                                       Targets targets, std::size_t row, std::vector<Fault>& faults) {
  boost::container::static_vector<std::string_view, 64> rests;
  for (const std::string_view value : values) {
    const bool is_alike =
        inner != nullptr && value.size() >= frame.size() && std::ranges::mismatch(frame, value).in1 == frame.end();
    if (!is_alike || rests.size() == decltype(rests)::static_capacity) break;
    rests.push_back(value.substr(frame.size()));
  }
  if (rests.empty()) return Decoder::decode_run(values.first(1), targets, row, faults);
  return inner->decode_run({rests.data(), rests.size()}, targets, row, faults);
}

void throw_misfit(std::string_view text, const Type& type, std::string_view advice) {
  throw BadValue(fmt::format("{} is not a valid {}{}", excerpt(text), type.name(), advice));
}

}  // namespace dipper::formats
