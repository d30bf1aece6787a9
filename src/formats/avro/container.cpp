#include "formats/avro/container.h"

#include <fmt/format.h>

namespace dipper::formats::avro {

std::string_view container_schema(std::string_view value) {
  ByteReader in(value);
  return take_header(in).schema;
}

Container open_container(std::string_view value, Buffer& scratch) {
  ByteReader in(value);
  const ContainerHeader header = take_header(in);
  Int128 datums = 0;
  std::string_view bytes;
  while (!in.done()) {
    const Block block = take_block(in, header.sync);
    if (block.datums > 0) bytes = block.bytes;
    datums += block.datums;
  }
  if (datums != 1) {
    throw BadValue(fmt::format(
        "the value is an Avro container with {} datums, but a record is one row, so send one datum in each", datums));
  }
  return {header.schema, open_block(header.codec, bytes, scratch)};
}

}  // namespace dipper::formats::avro
