#pragma once

#include <optional>
#include <string_view>

namespace dipper::server::web {

/// One of the console's files, which are part of the program.
struct Asset {
  std::string_view type;
  std::string_view bytes;
};

std::optional<Asset> find_asset(std::string_view path);

}  // namespace dipper::server::web
