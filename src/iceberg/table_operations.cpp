#include "iceberg/table_operations.h"

#include <algorithm>
#include <chrono>
#include <random>

#include "common/config/duration.h"

namespace dipper::iceberg {

MetadataPtr commit_with_retries(TableOperations& table, MetadataPtr base, const Cancellation& cancellation,
                                const std::function<void(TableUpdate&)>& change) {
  // Dipper's commits are quick, so by default it tries sooner and more often than Java's library does.
  constexpr std::int64_t kRetries = 40;
  constexpr std::int64_t kLeastWaitMs = 5;
  constexpr std::int64_t kMostWaitMs = 2'000;
  constexpr std::int64_t kTimeoutMs = 1'800'000;
  const std::int64_t began = now_ms();
  for (std::int64_t attempt = 0;; ++attempt, base = nullptr) {
    if (!base) base = table.load();
    const auto limit = [&](std::string_view name, std::int64_t otherwise) {
      return integer_property(base->properties, "commit.retry." + std::string(name), otherwise, 0);
    };
    TableUpdate update(base);
    try {
      change(update);
    } catch (const Error& error) {
      // Another writer's expiry may have deleted a file of a base that is no longer the latest.
      if (error.code() != ErrorCode::Storage || attempt >= limit("num-retries", kRetries) ||
          table.load()->metadata_location == base->metadata_location) {
        throw;
      }
      continue;
    }
    if (update.is_empty()) return base;
    try {
      return table.commit(update);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Conflict || attempt >= limit("num-retries", kRetries) ||
          now_ms() - began > limit("total-timeout-ms", kTimeoutMs)) {
        throw;
      }
    }
    const std::int64_t longest = std::min(limit("min-wait-ms", kLeastWaitMs) << std::min<std::int64_t>(attempt, 20),
                                          limit("max-wait-ms", kMostWaitMs));
    std::random_device random;
    wait_out(std::chrono::milliseconds(std::uniform_int_distribution(longest / 2, longest)(random)), cancellation);
  }
}

}  // namespace dipper::iceberg
