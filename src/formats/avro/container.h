#pragma once

#include <string_view>

#include "formats/avro/container_file.h"

namespace dipper::formats::avro {

/// The parts of an object container file that holds one datum.
struct Container {
  std::string_view schema;
  std::string_view datum;
};

/// Reads only the header. Throws Malformed.
std::string_view container_schema(std::string_view value);
/// The datum may lie in `scratch`. Throws BadValue, also if there is not exactly one datum.
Container open_container(std::string_view value, Buffer& scratch);

}  // namespace dipper::formats::avro
