#include "lake/text/signatures.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "lake/text/decompressor.h"

namespace dipper::lake {
namespace {

using std::string_view_literals::operator""sv;

struct Signature {
  std::string_view bytes;
  std::string_view name;
  std::string_view advice;
};

constexpr std::string_view kConvert = "convert it to Parquet or text";
constexpr std::string_view kRecompress = "decompress it, or compress it with gzip, bzip2, zstd, lz4 or snappy";
constexpr std::string_view kUnpack = "unpack it";

constexpr auto kBinaries = std::to_array<Signature>({
    {"PAR1\x15", "Parquet", "declare the table STORED AS PARQUET"},
    {"Obj\x01", "Avro", "declare the table STORED AS AVRO"},
    {"SEQ\x06", "a SequenceFile", "declare an EXTERNAL table STORED AS SEQUENCEFILE"},
    {"RCF\x01", "an RCFile", kConvert},
    {"ARROW1", "an Arrow or Feather file", kConvert},
    {"SQLite format 3", "an SQLite database", kConvert},
    {"\x89HDF\r\n", "HDF5", kConvert},
    {"%PDF-", "a PDF document", kConvert},
    {"PK\x03\x04", "a ZIP archive or an xlsx spreadsheet", "unpack it, or save it as CSV"},
    {"\xD0\xCF\x11\xE0", "an xls spreadsheet", "save it as CSV"},
    {"7z\xBC\xAF", "a 7z archive", kUnpack},
    {"Rar!\x1A", "a RAR archive", kUnpack},
    {"\xFD\x37zXZ", "compressed with xz", kRecompress},
    {"\x89LZO", "compressed with LZO", kRecompress},
    {"\x82SNAPPY", "compressed as snappy-java's stream", kRecompress},
    {"\x02\x21\x4C\x18", "compressed as lz4's legacy frame", kRecompress},
});

/// The advice is the suffix of such a file's name.
constexpr auto kCompressedFiles = std::to_array<Signature>({
    {"\x1F\x8B\x08", "gzip", ".gz"},
    {"\x28\xB5\x2F\xFD", "zstd", ".zst"},
    {kLz4FrameStart, "lz4", ".lz4"},
    {kSnappyFrameStart, "snappy", ".snappy"},
});

/// The advice is the name of the encoding.
constexpr auto kByteOrderMarks = std::to_array<Signature>({
    {"\xFF\xFE\0\0"sv, "UTF-32", "UTF-32"},
    {"\0\0\xFE\xFF"sv, "UTF-32", "UTF-32"},
    {"\xFF\xFE", "UTF-16", "UTF-16"},
    {"\xFE\xFF", "UTF-16", "UTF-16"},
});

bool holds_at(std::string_view start, std::size_t offset, std::string_view bytes) {
  return start.size() >= offset && start.substr(offset).starts_with(bytes);
}

/// Which of the first eight bytes are NUL, as a bit for each.
unsigned nul_pattern(std::string_view start) {
  unsigned pattern = 0;
  for (std::size_t at = 0; at < 8; ++at) pattern |= holds_at(start, at, "\0"sv) ? 1U << at : 0;
  return pattern;
}

[[noreturn]] void refuse_format(const std::string& path, std::string_view name, std::string_view advice) {
  throw unreadable_text(path, fmt::format("is {}", name),
                        Hint{fmt::format("{}, or move the file out of the table's folder", advice)});
}

[[noreturn]] void refuse_name(const std::string& path, std::string_view name, std::string_view suffix) {
  throw unreadable_text(path, fmt::format("is compressed with {}", name),
                        Hint{fmt::format("end its name with {}", suffix)});
}

const Signature* compressed_file(std::string_view start) {
  static constexpr Signature kBzip2{"BZh", "bzip2", ".bz2"};
  if (start.starts_with(kBzip2.bytes) && holds_at(start, 4, "1AY&SY")) return &kBzip2;
  const auto* found =
      std::ranges::find_if(kCompressedFiles, [&](const Signature& each) { return start.starts_with(each.bytes); });
  return found == kCompressedFiles.end() ? nullptr : found;
}

}  // namespace

void refuse_binary(std::string_view start, const std::string& path) {
  // A line of text may begin like some of these, but each of them soon has a NUL.
  start = start.substr(0, kSignatureBytes);
  if (start.find('\0') == std::string_view::npos) return;
  if (start.starts_with("SEQ") && holds_at(start, 5, "org.apache.hadoop.hive.ql.io.RCFile")) {
    refuse_format(path, "an RCFile", kConvert);
  }
  if (holds_at(start, 257, "ustar\0"sv) || holds_at(start, 257, "ustar  \0"sv)) {
    refuse_format(path, "a tar archive", kUnpack);
  }
  // Words begin like these two.
  if (start.starts_with("ORC") && utf8::repair(start) != start) {
    refuse_format(path, "ORC", "declare the table STORED AS ORC");
  }
  if (start.starts_with("PARE") && utf8::repair(start) != start) {
    refuse_format(path, "encrypted Parquet", "write it again without encryption");
  }
  for (const Signature& each : kBinaries) {
    if (start.starts_with(each.bytes)) refuse_format(path, each.name, each.advice);
  }
}

std::string describe_other_format(std::string_view start) {
  if (start.starts_with("ORC")) return "it is ORC";
  for (const Signature& each : kBinaries) {
    if (start.starts_with(each.bytes)) return fmt::format("it is {}", each.name);
  }
  for (const Signature& each : kCompressedFiles) {
    if (start.starts_with(each.bytes)) return fmt::format("the whole file is compressed with {}", each.name);
  }
  return "it does not begin with that format's signature";
}

void refuse_compressed(std::string_view start, const std::string& path, bool is_utf8) {
  if (const Signature* found = compressed_file(start)) refuse_name(path, found->name, found->advice);
  if (!is_utf8) return;
  if (start.starts_with("\x78\x9C")) refuse_name(path, "zlib", ".deflate");
  // A block of Hadoop's begins with two sizes of four bytes, both below 16 MiB.
  if (!holds_at(start, 0, "\0"sv) || !holds_at(start, 4, "\0"sv) || nul_pattern(start) == 0xFF) return;
  if (path.ends_with(".lzo_deflate")) refuse_format(path, "compressed with LZO", kRecompress);
  refuse_name(path, "one of Hadoop's codecs", ".snappy or .lz4");
}

void refuse_wide_text(std::string_view start, const std::string& path) {
  const std::string_view encoding = wide_encoding_shown(start);
  if (encoding.empty()) return;
  throw unreadable_text(path,
                        fmt::format("is {}: save it as UTF-8, or declare its encoding", trim_end(encoding, "LBE")),
                        Hint{fmt::format("give the table the property 'serialization.encoding' = '{}'", encoding)});
}

std::string_view compression_shown(std::string_view start) {
  const Signature* found = compressed_file(start);
  return found != nullptr ? found->advice : "";
}

bool begins_as_binary(std::string_view start) {
  constexpr std::size_t kGlanceBytes = 512;
  // Byte 1 is Hive's separator, and bytes 2 and 3 part its collections.
  return std::ranges::any_of(start.substr(0, kGlanceBytes),
                             [](unsigned char c) { return c == 0 || (c > 3 && c < '\t') || (c > '\r' && c < 0x1A); });
}

std::string_view wide_encoding_shown(std::string_view start) {
  for (const Signature& each : kByteOrderMarks) {
    if (start.starts_with(each.bytes)) return each.advice;
  }
  // Short fields between NULs give the same pattern, but no NUL follows their line.
  const std::size_t feed = start.find('\n');
  if (nul_pattern(start) == 0xAA && feed != std::string_view::npos && holds_at(start, feed + 1, "\0"sv)) {
    return "UTF-16LE";
  }
  return nul_pattern(start) == 0x55 ? "UTF-16BE" : "";
}

}  // namespace dipper::lake
