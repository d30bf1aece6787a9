#include "engine/files/orc/screening.h"

#include <algorithm>

#include "engine/files/orc/input.h"

namespace dipper::engine::duck::orcfile {
namespace {

/// Whether all the numbers of a stream lie from 0 to `most`. The library decodes the stream as the only column of a
/// file. The count of numbers is not known, so the library reads until it fails.
bool stays_within(const std::string& stream, const Packing& packing, orc::TypeKind kind, const std::string& encoding,
                  std::uint64_t most) {
  constexpr std::uint64_t kBatchNumbers = 8192;
  const StripeFooter footer{.streams = {{orc::StreamKind_DATA, 1, 0, stream.size()}}, .encodings = {"", encoding}};
  const std::string footer_bytes = packing.wrap(footer.message());
  const std::string bytes = stream + footer_bytes + '\0';
  const MemoryReader file(bytes);
  Tail tail{.packing = packing};
  tail.root.parts.push_back({.id = 1, .kind = kind});
  const Stripe stripe{.data_bytes = stream.size(), .footer_bytes = footer_bytes.size(), .rows = INT64_MAX};

  BoundedPool pool;
  const std::unique_ptr<orc::Reader> reader = library_reader(file, tail, stripe, pool);
  const std::unique_ptr<orc::RowReader> rows = reader->createRowReader();
  const std::unique_ptr<orc::ColumnVectorBatch> batch = rows->createRowBatch(kBatchNumbers);
  auto& column = dynamic_cast<orc::LongVectorBatch&>(*dynamic_cast<orc::StructVectorBatch&>(*batch).fields[0]);
  const std::span numbers(column.data.data(), kBatchNumbers);
  for (bool has_more = true; has_more;) {
    std::ranges::fill(numbers, 0);
    try {
      has_more = rows->next(*batch);
    } catch (const orc::ParseError&) {
      has_more = false;
    }
    // Bytes are widened only once a whole batch has been read.
    const bool is_raw = !has_more && kind == orc::BYTE;
    const std::span raw(reinterpret_cast<const std::uint8_t*>(numbers.data()), kBatchNumbers);
    const auto is_over = [&](std::uint64_t number) { return number > most; };
    if (is_raw ? std::ranges::any_of(raw, is_over) : std::ranges::any_of(numbers, is_over)) return false;
  }
  return true;
}

}  // namespace

void screen_column(const storage::Reader& file, const Tail& tail, const StripeFooter& footer,
                   const StoredColumn& column) {
  constexpr int kNarrowDigits = 18;
  const bool is_union = column.kind == orc::UNION;
  const bool is_wide = column.kind == orc::DECIMAL && (column.precision == 0 || column.precision > kNarrowDigits);
  if (!is_union && !is_wide) return;
  const Stream* stream = footer.find(column.id, is_union ? orc::StreamKind_DATA : orc::StreamKind_SECONDARY);
  if (stream == nullptr) return;
  expect(stays_within(read_bytes(file, stream->offset, stream->bytes), tail.packing, is_union ? orc::BYTE : orc::LONG,
                      footer.encodings[column.id], is_union ? column.parts.size() - 1 : 2 * kMaxPrecision),
         is_union ? "a union has a tag that is not among its types" : "a decimal has an impossible scale");
}

}  // namespace dipper::engine::duck::orcfile
