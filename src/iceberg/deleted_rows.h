#pragma once

#include <cstdint>
#include <vector>

#include "iceberg/manifest.h"
#include "storage/storage.h"

namespace dipper::iceberg {

/// The deleted rows of one data file, by their positions. Takes at most one bit for each of the file's rows.
class DeletedRows {
 public:
  explicit DeletedRows(std::int64_t rows) : rows_(rows) {}

  /// Ignores a position that the file lacks.
  void add(std::int64_t position);
  /// Adds the positions of a deletion vector, whose Puffin file `file` is. Throws BadRecord with the file's location.
  void add_vector(const ContentFile& vector, const storage::Reader& file);

  [[nodiscard]] bool contains(std::uint64_t position) const {
    return position / kWordBits < words_.size() && ((words_[position / kWordBits] >> (position % kWordBits)) & 1) != 0;
  }
  /// False only if none of `count` rows from `first` is deleted.
  [[nodiscard]] bool may_touch(std::uint64_t first, std::uint64_t count) const;

 private:
  static constexpr std::uint64_t kWordBits = 64;

  std::int64_t rows_;
  std::vector<std::uint64_t> words_;
};

}  // namespace dipper::iceberg
