#pragma once

#include <memory>
#include <string>
#include <vector>

#include "formats/codec.h"

namespace dipper::formats::json {

/// A call of `get_json_object` with a constant path, or one of `json_tuple`'s constant keys.
struct PathSpec {
  std::string text;
  bool is_key = false;

  bool operator==(const PathSpec&) const = default;
};

/// A decoder with a STRING column for each path, which gives what that call would for the value as text. It makes one
/// pass for all of them, takes no null target, and finds no faults.
std::unique_ptr<Decoder> make_path_decoder(const std::vector<PathSpec>& paths);

}  // namespace dipper::formats::json
