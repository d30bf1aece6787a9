// The Roaring bitmaps in Iceberg's deletion vectors.
#include <zlib.h>

#include "common/big_endian.h"
#include "common/strings/text.h"
#include "iceberg/deleted_rows.h"
#include "iceberg/files.h"
#include "target.h"
#include "unit/memory_storage.h"

namespace dipper::fuzz {
namespace {

/// The positions 0 to 2, as an array and as a run.
std::vector<std::string> deletion_vector_seeds() {
  const std::string one_bitmap = "010000000000000000000000";
  return {from_hex(one_bitmap + "3a300000010000000000020010000000000001000200").value_or(""),
          from_hex(one_bitmap + "3b3000000100000200010000000200").value_or("")};
}

/// The input gets a right length and checksum, so that mutations reach the bitmap.
void parse_deletion_vector(std::string_view input) {
  constexpr std::int64_t kRows = 200'000;
  const std::string body = "\xD1\xD3\x39\x64" + std::string(input);
  const std::string blob = big_endian(body.size(), 4) + body +
                           big_endian(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()), 4);
  test::MemoryStorage disk;
  iceberg::write_file(disk, "/vector", blob);
  iceberg::DeletedRows rows(kRows);
  rows.add_vector({.location = "/vector", .records = 3, .content_offset = 0, .content_bytes = std::ssize(blob)},
                  *disk.open("/vector"));
  require(!rows.may_touch(kRows + 64, kRows), "no row past the file's end is deleted");
}

const Target kDeletionVector("deletion_vector", deletion_vector_seeds, parse_deletion_vector);

}  // namespace
}  // namespace dipper::fuzz
