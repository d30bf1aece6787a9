#include "engine/files/orc/inflated_stripe.h"

#include <isa-l/igzip_lib.h>

#include <algorithm>
#include <memory>

#include "engine/files/orc/input.h"

namespace dipper::engine::duck::orcfile {
namespace {

constexpr const char* kDamagedChunk = "its compressed data is damaged";

/// Returns the size of the result.
std::size_t inflate_chunk(std::string_view chunk, std::span<char> room) {
  const auto state = std::make_unique_for_overwrite<inflate_state>();
  isal_inflate_init(state.get());
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
  state->next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(chunk.begin()));
  state->avail_in = chunk.size();
  state->next_out = reinterpret_cast<std::uint8_t*>(room.data());
  state->avail_out = room.size();
  expect(isal_inflate_stateless(state.get()) == ISAL_DECOMP_OK, kDamagedChunk);
  return state->total_out;
}

}  // namespace

InflatedStripe::InflatedStripe(const storage::Reader& file, const Packing& packing, const Stripe& stripe,
                               StripeFooter footer)
    : file_(file), block_bytes_(packing.block_bytes), stripe_(stripe) {
  constexpr std::uint64_t kLongBytes = 32 << 10;
  constexpr std::uint64_t kEndlessBytes = std::uint64_t{1} << 40;
  std::uint64_t start = stripe.offset;
  for (Stream& stream : footer.streams) {
    // The library reads a dictionary's streams whole, so it must know their lengths.
    const bool is_of_dictionary = stream.kind == orc::StreamKind_DICTIONARY_DATA ||
                                  (stream.kind == orc::StreamKind_LENGTH &&
                                   footer.find(stream.column, orc::StreamKind_DICTIONARY_DATA) != nullptr);
    const bool is_inflated = stream.bytes >= kLongBytes && stream.kind < orc::StreamKind_ROW_INDEX && !is_of_dictionary;
    if (stream.bytes > 0) cursors_.push_back({.start = start, .stored = stream, .is_inflated = is_inflated});
    if (is_inflated) stream.bytes = kEndlessBytes;
    start += stream.bytes;
  }
  footer_ = packing.wrap(footer.message());
  stripe_.index_bytes = std::min(stripe.index_bytes, start - stripe.offset);
  stripe_.data_bytes = start - stripe.offset - stripe_.index_bytes;
  stripe_.footer_bytes = footer_.size();
}

void InflatedStripe::read(std::uint64_t offset, std::span<char> bytes) const {
  if (offset >= stripe_.footer_offset()) return MemoryReader(footer_).read(offset - stripe_.footer_offset(), bytes);
  const auto after = std::ranges::upper_bound(cursors_, offset, {}, &Cursor::start);
  expect(after != cursors_.begin(), kDamagedChunk);
  Cursor& cursor = *std::prev(after);
  if (!cursor.is_inflated) return file_.read(cursor.stored.offset + (offset - cursor.start), bytes);
  if (!cursor.has_started) cursor.fetched = std::min(offset - cursor.start, cursor.stored.bytes);
  cursor.has_started = true;
  while (!bytes.empty()) {
    if (cursor.chunk_given == cursor.chunk.size()) {
      // After the stream's end come bytes that are no valid chunk, so the library fails if it needs them.
      if (cursor.fetched == cursor.stored.bytes && cursor.input_taken == cursor.input.size()) {
        std::ranges::fill(bytes, '\xFE');
        return;
      }
      next_chunk(cursor);
    }
    const std::size_t given = cursor.chunk.view().copy(bytes.data(), bytes.size(), cursor.chunk_given);
    cursor.chunk_given += given;
    bytes = bytes.subspan(given);
  }
}

std::string_view InflatedStripe::take(Cursor& cursor, std::size_t size) const {
  const std::size_t held = cursor.input.size() - cursor.input_taken;
  if (held < size) {
    const std::uint64_t wanted = std::max<std::uint64_t>(size - held, file_.is_remote() ? kRequestBytes : 0);
    // The next chunk's header comes along.
    const std::uint64_t more = std::min(wanted + Packing::kHeaderBytes, cursor.stored.bytes - cursor.fetched);
    expect(held + more >= size, kDamagedChunk);
    if (held > 0) std::memmove(cursor.input.data(), cursor.input.data() + cursor.input_taken, held);
    cursor.input.resize(held + more);
    file_.read(cursor.stored.offset + cursor.fetched, {cursor.input.data() + held, more});
    cursor.fetched += more;
    cursor.input_taken = 0;
  }
  cursor.input_taken += size;
  return cursor.input.view().substr(cursor.input_taken - size, size);
}

void InflatedStripe::next_chunk(Cursor& cursor) const {
  const ChunkHeader header = ChunkHeader::of(take(cursor, Packing::kHeaderBytes));
  const std::string_view stored = take(cursor, header.bytes);
  cursor.chunk.clear();
  cursor.chunk.resize(Packing::kHeaderBytes + (header.is_compressed ? block_bytes_ : stored.size()));
  const std::span room(cursor.chunk.data() + Packing::kHeaderBytes, cursor.chunk.size() - Packing::kHeaderBytes);
  const std::size_t size = header.is_compressed ? inflate_chunk(stored, room) : stored.copy(room.data(), room.size());
  expect(size <= Packing::kMaxBlockBytes, kDamagedChunk);
  std::ranges::copy(ChunkHeader{.bytes = size}.stored(), cursor.chunk.data());
  cursor.chunk.resize(Packing::kHeaderBytes + size);
  cursor.chunk_given = 0;
}

}  // namespace dipper::engine::duck::orcfile
