#pragma once

#include <cstdint>
#include <deque>
#include <string>

#include "common/buffer.h"
#include "engine/files/orc/metadata.h"

namespace dipper::engine::duck::orcfile {

/// A stripe with the codec ZLIB, in which the chunks of long streams appear as not compressed. ISA-L inflates them as
/// the library reads, which takes a third of the time that the library's own zlib would. Such a stream has no known
/// length, and its first read may start at any chunk, but each later read must go on from the last. So the library may
/// seek only once, before it reads. The file must outlive it. Not thread-safe.
class InflatedStripe final : public storage::Reader {
 public:
  InflatedStripe(const storage::Reader& file, const Packing& packing, const Stripe& stripe, StripeFooter footer);

  /// Where the stripe lies in this view.
  [[nodiscard]] const Stripe& stripe() const { return stripe_; }

  [[nodiscard]] storage::Stamp stamp() const override { return {.size = stripe_.offset + stripe_.bytes() + 1}; }
  /// Throws Malformed. A read must lie within one stream, or within the footer.
  void read(std::uint64_t offset, std::span<char> bytes) const override;

 private:
  struct Cursor {
    /// Where the stream starts in this view.
    std::uint64_t start = 0;
    Stream stored;
    bool is_inflated = false;
    bool has_started = false;
    /// How much of the stored stream has been fetched, and what is left of that.
    std::uint64_t fetched = 0;
    Buffer input;
    std::size_t input_taken = 0;
    /// The current chunk with its header, and how much of it has been given.
    Buffer chunk;
    std::size_t chunk_given = 0;
  };

  /// The next bytes of the stored stream. The view is valid until the next call.
  std::string_view take(Cursor& cursor, std::size_t size) const;
  void next_chunk(Cursor& cursor) const;

  const storage::Reader& file_;
  std::uint64_t block_bytes_;
  Stripe stripe_;
  std::string footer_;
  /// In the order of their starts.
  mutable std::deque<Cursor> cursors_;
};

}  // namespace dipper::engine::duck::orcfile
