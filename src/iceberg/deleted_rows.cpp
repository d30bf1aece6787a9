// A deletion vector is its length, four magic bytes, a 64-bit Roaring bitmap in the portable form, and a checksum.
#include "iceberg/deleted_rows.h"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <bit>

#include "formats/bytes.h"
#include "iceberg/files.h"

namespace dipper::iceberg {
namespace {

using formats::ByteReader;
using formats::Malformed;

constexpr std::string_view kVectorMagic = "\xD1\xD3\x39\x64";

std::uint32_t take_big_endian(ByteReader& in) { return __builtin_bswap32(in.little_endian<std::uint32_t>()); }

/// Reads Roaring bitmaps into deleted rows, and counts their positions.
class RoaringReader {
 public:
  RoaringReader(std::string_view bytes, DeletedRows& rows, std::int64_t file_rows)
      : in_(bytes), rows_(rows), file_rows_(file_rows) {}

  std::uint64_t read() {
    std::int64_t last = -1;
    for (auto bitmaps = in_.little_endian<std::uint64_t>(); bitmaps > 0; --bitmaps) {
      const std::int64_t key = in_.little_endian<std::int32_t>();
      if (key <= std::exchange(last, key)) throw Malformed("its bitmaps are out of order");
      read_bitmap(key << 32);
    }
    if (!in_.done()) throw Malformed("bytes follow its bitmaps");
    return count_;
  }

 private:
  static constexpr std::uint32_t kCookieWithRuns = 12347;
  static constexpr std::uint32_t kCookieWithoutRuns = 12346;
  static constexpr std::uint64_t kLeastWithOffsets = 4;
  static constexpr std::uint32_t kMostInArray = 4096;
  static constexpr std::int64_t kContainerRows = 65536;

  std::uint32_t take_short() { return in_.little_endian<std::uint16_t>(); }

  void read_bitmap(std::int64_t base) {
    const auto cookie = in_.little_endian<std::uint32_t>();
    const bool has_runs = (cookie & UINT16_MAX) == kCookieWithRuns;
    if (!has_runs && cookie != kCookieWithoutRuns) throw Malformed("it holds no Roaring bitmap");
    const std::uint64_t containers = has_runs ? (cookie >> 16) + 1 : in_.little_endian<std::uint32_t>();
    const std::string_view run_flags = in_.take(has_runs ? (containers + 7) / 8 : 0);
    ByteReader headers(in_.take(containers * 4));
    if (!has_runs || containers >= kLeastWithOffsets) in_.take(containers * 4);
    std::int64_t last = -1;
    for (std::uint64_t index = 0; index < containers; ++index) {
      const std::int64_t first = base + (headers.little_endian<std::uint16_t>() * kContainerRows);
      if (first <= std::exchange(last, first)) throw Malformed("its containers are out of order");
      const std::uint32_t size = headers.little_endian<std::uint16_t>() + 1U;
      if (has_runs && ((run_flags[index / 8] >> (index % 8)) & 1) != 0) {
        read_runs(first);
      } else if (size > kMostInArray) {
        read_bits(first);
      } else {
        for (std::uint32_t item = 0; item < size; ++item) add(first + take_short(), 1);
      }
    }
  }

  void read_runs(std::int64_t first) {
    std::uint32_t end = 0;
    for (std::uint32_t runs = take_short(); runs > 0; --runs) {
      const std::uint32_t start = take_short();
      const std::uint32_t length = take_short() + 1;
      if (start < end || start + length > kContainerRows) throw Malformed("its runs overlap");
      end = start + length;
      add(first + start, length);
    }
  }

  void read_bits(std::int64_t first) {
    for (std::int64_t offset = 0; offset < kContainerRows; offset += 64) {
      for (auto word = in_.little_endian<std::uint64_t>(); word != 0; word &= word - 1) {
        add(first + offset + std::countr_zero(word), 1);
      }
    }
  }

  void add(std::int64_t first, std::uint32_t count) {
    count_ += count;
    for (std::int64_t next = 0; std::cmp_less(next, count) && next < file_rows_ - first; ++next) {
      rows_.add(first + next);
    }
  }

  ByteReader in_;
  DeletedRows& rows_;
  std::int64_t file_rows_;
  std::uint64_t count_ = 0;
};

}  // namespace

void DeletedRows::add(std::int64_t position) {
  if (position < 0 || position >= rows_) return;
  if (std::cmp_greater(position, UINT32_MAX)) {
    throw Error(ErrorCode::LimitExceeded, "an Iceberg data file with deletes has more than 4,294,967,296 rows");
  }
  const std::uint64_t word = position / kWordBits;
  if (word >= words_.size()) words_.resize(word + 1);
  words_[word] |= std::uint64_t{1} << (position % kWordBits);
}

bool DeletedRows::may_touch(std::uint64_t first, std::uint64_t count) const {
  const std::uint64_t end = std::min<std::uint64_t>((first + count + kWordBits - 1) / kWordBits, words_.size());
  for (std::uint64_t word = first / kWordBits; word < end; ++word) {
    if (words_[word] != 0) return true;
  }
  return false;
}

void DeletedRows::add_vector(const ContentFile& vector, const storage::Reader& file) {
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 30;
  const auto offset = static_cast<std::uint64_t>(vector.content_offset.value_or(-1));
  const auto size = static_cast<std::uint64_t>(vector.content_bytes.value_or(-1));
  try {
    if (offset > file.stamp().size || size > std::min(file.stamp().size - offset, kMostBytes) || size == 0) {
      throw Malformed("it does not lie within its file");
    }
    std::string bytes(size, '\0');
    file.read(offset, bytes);
    ByteReader in(bytes);
    const std::string_view body = in.take(take_big_endian(in));
    const std::uint32_t checksum = take_big_endian(in);
    if (!in.done() || !body.starts_with(kVectorMagic)) throw Malformed("its length or its magic bytes are wrong");
    if (crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()) != checksum) {
      throw Malformed("its checksum is wrong");
    }
    const std::uint64_t count = RoaringReader(body.substr(kVectorMagic.size()), *this, rows_).read();
    if (std::cmp_not_equal(count, vector.records)) {
      throw Malformed(fmt::format("it has {} positions, and its manifest says {}", count, vector.records));
    }
  } catch (const Malformed& failure) {
    throw damaged("deletion vector in", vector.location, failure.what());
  }
}

}  // namespace dipper::iceberg
