#include "engine/functions/value_size.h"

#include <fmt/format.h>

#include "common/error.h"

namespace dipper::engine {
namespace {

thread_local bool is_speculating = false;

}  // namespace

Speculation::Speculation() { is_speculating = true; }
Speculation::~Speculation() { is_speculating = false; }

std::size_t max_value_bytes() { return is_speculating ? Speculation::kMaxBytes : kMaxValueBytes; }

void detail::check_large_value(std::size_t size, std::size_t count) {
  if (count <= max_value_bytes() / size) return;
  throw Error(ErrorCode::LimitExceeded,
              fmt::format("a function's result would be longer than {} MiB", kMaxValueBytes >> 20),
              Hint{"check its length or count argument"});
}

}  // namespace dipper::engine
