#include "common/config/duration.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "common/error.h"
#include "common/strings/text.h"

namespace dipper {

std::chrono::milliseconds duration_property(const Properties& properties, std::string_view key,
                                            std::chrono::milliseconds otherwise, std::chrono::milliseconds unit) {
  using namespace std::chrono_literals;
  const std::optional<std::string> value = find_property(properties, key);
  if (!value) return otherwise;
  const std::string text = lower(trim(*value));
  const std::size_t letters = std::min(text.find_first_not_of("-0123456789"), text.size());
  const std::string_view suffix = trim(std::string_view(text).substr(letters));
  const auto units =
      std::to_array<std::pair<std::string_view, std::chrono::milliseconds>>({{"|l", unit},
                                                                             {"ms|msec|msecs", 1ms},
                                                                             {"s|sec|secs|second|seconds", 1s},
                                                                             {"m|min|mins|minute|minutes", 1min},
                                                                             {"h|hour|hours", 1h},
                                                                             {"d|day|days", 24h}});
  const auto count = parse_number<std::int64_t>(std::string_view(text).substr(0, letters));
  for (const auto& [names, length] : units) {
    constexpr std::chrono::milliseconds kLongest = std::chrono::years(100);
    if (count && std::ranges::count(split(names, '|'), suffix) > 0) {
      return std::clamp<std::int64_t>(*count, 0, kLongest / length) * length;
    }
  }
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} is not a valid value for {}", excerpt(*value), key),
              Hint{"write a whole number and a unit: ms, s, m, h or d"});
}

void wait_out(std::chrono::milliseconds time, const Cancellation& cancellation) {
  constexpr std::chrono::milliseconds kStep(50);
  for (; time.count() > 0; time -= kStep) {
    std::this_thread::sleep_for(std::min(time, kStep));
    cancellation.check();
  }
}

bool sleep_unless_stopped(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  return !std::condition_variable_any().wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
}

}  // namespace dipper
