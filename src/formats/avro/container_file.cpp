#include "formats/avro/container_file.h"

#include <bzlib.h>
#include <fmt/format.h>
#include <snappy.h>
#include <zlib.h>
#include <zstd.h>

#include "common/strings/text.h"
#include "formats/avro/wire.h"

namespace dipper::formats::avro {
namespace {

constexpr std::size_t kChecksumBytes = 4;

std::string checksum_of(std::string_view data) {
  return big_endian(crc32_z(0, unsigned_data(data), data.size()), kChecksumBytes);
}

[[noreturn]] void throw_unknown_codec(std::string_view codec) {
  throw BadValue(fmt::format("the Avro container has the codec {}; Dipper reads deflate, snappy, zstandard and bzip2",
                             excerpt(codec)));
}

std::string compress_block(std::string_view codec, std::string_view data) {
  constexpr int kLevel = 2;
  std::string out;
  if (codec == "deflate") {
    constexpr std::size_t kZlibHeaderBytes = 2;
    uLongf size = compressBound(data.size());
    out.resize(size);
    if (compress2(unsigned_data(out), &size, unsigned_data(data), data.size(), kLevel) != Z_OK) throw std::bad_alloc();
    return out.substr(kZlibHeaderBytes, size - kZlibHeaderBytes - kChecksumBytes);
  }
  if (codec == "zstandard") {
    out.resize(ZSTD_compressBound(data.size()));
    const std::size_t size = ZSTD_compress(out.data(), out.size(), data.data(), data.size(), kLevel);
    if (ZSTD_isError(size) != 0) throw std::bad_alloc();
    out.resize(size);
    return out;
  }
  if (codec == "bzip2") {
    // The library's manual gives this bound.
    auto size = static_cast<unsigned>(data.size() + (data.size() / 100) + 600);
    out.resize(size);
    if (BZ2_bzBuffToBuffCompress(out.data(), &size, const_cast<char*>(data.data()), data.size(), kLevel,
                                 /*verbosity=*/0, /*workFactor=*/0) != BZ_OK) {
      throw std::bad_alloc();
    }
    out.resize(size);
    return out;
  }
  if (codec != "snappy") throw_unknown_codec(codec);
  snappy::Compress(data.data(), data.size(), &out);
  return out + checksum_of(data);
}

}  // namespace

ContainerHeader take_header(ByteReader& in) {
  ContainerHeader header;
  if (in.take(kContainerMagic.size()) != kContainerMagic) throw Malformed("it does not begin as an Avro file does");
  for (std::int64_t count = take_long(in); count != 0; count = take_long(in)) {
    if (count < 0) take_long(in);  // The block's size.
    for (; count != 0; count += count < 0 ? 1 : -1) {
      const std::string_view key = take_sized(in);
      const std::string_view value = take_sized(in);
      if (key == "avro.schema") {
        header.schema = value;
      } else if (key == "avro.codec") {
        header.codec = value;
      } else {
        header.metadata[key] = value;
      }
    }
  }
  header.sync = in.take(kSyncBytes);
  return header;
}

Block take_block(ByteReader& in, std::string_view sync) {
  const Block block{take_long(in), take_sized(in)};
  if (block.datums < 0 || in.take(kSyncBytes) != sync) throw Malformed("a block of the Avro container is damaged");
  return block;
}

bool is_known_codec(std::string_view codec) {
  return codec == "null" || codec == "deflate" || codec == "snappy" || codec == "zstandard" || codec == "bzip2";
}

std::string_view open_block(std::string_view codec, std::string_view block, Buffer& scratch, std::size_t most) {
  if (codec == "null") return block;
  if (codec == "deflate") return decompress(Compression::Deflate, block, scratch, most);
  if (codec == "zstandard") return decompress(Compression::Zstd, block, scratch, most);
  if (codec == "bzip2") return decompress(Compression::Bzip2, block, scratch, most);
  if (codec != "snappy") throw_unknown_codec(codec);
  ByteReader in(block);
  const std::string_view data = decompress(Compression::Snappy, in.take(block.size() - kChecksumBytes), scratch, most);
  if (in.rest() != checksum_of(data)) throw Malformed("the value's snappy data has a wrong checksum");
  return data;
}

std::string container_header(const Properties& metadata, std::string_view sync) {
  std::string out(kContainerMagic);
  append_long(out, std::ssize(metadata));
  for (const auto& [key, value] : metadata) {
    append_sized(out, key);
    append_sized(out, value);
  }
  append_long(out, 0);
  return out.append(sync);
}

void append_block(std::string& out, std::string_view codec, std::int64_t count, std::string_view datums,
                  std::string_view sync) {
  append_long(out, count);
  codec == "null" ? append_sized(out, datums) : append_sized(out, compress_block(codec, datums));
  out += sync;
}

}  // namespace dipper::formats::avro
