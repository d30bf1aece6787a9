#pragma once

#include <duckdb.hpp>

#include <cstdint>
#include <orc/Vector.hh>
#include <string_view>

#include "engine/files/orc/metadata.h"

namespace dipper::engine::duck::orcfile {

/// Marks a flat vector's rows as NULL where the batch's are.
void copy_nulls(const orc::ColumnVectorBatch& batch, duckdb::Vector& target, idx_t rows);

/// Moves the texts or bytes of one column of one stripe into vectors. Calls throw Malformed. Not thread-safe.
class TextDecoder {
 public:
  /// What was done to texts so that the type holds them.
  struct Changes {
    bool is_repaired = false;
    bool is_cut = false;
  };

  /// A dictionary is passed on if its entries repeat enough in `stripe_rows` rows. With 0, vectors are always flat.
  TextDecoder(const StoredColumn& stored, Type type, std::uint64_t stripe_rows);

  /// The changes are those of the stripe so far.
  Changes decode(const orc::ColumnVectorBatch& batch, duckdb::Vector& target, idx_t rows);

 private:
  /// Copies `bytes` into the vector's memory, and makes its rows the successive texts with those lengths.
  void split_texts(std::string_view bytes, duckdb::Vector& target, idx_t rows, auto length_at);
  duckdb::string_t fitted(std::string_view text, bool is_utf8, duckdb::Vector& owner);
  void load_dictionary(const orc::StringDictionary& stored);

  Type type_;
  bool is_padded_;
  std::uint64_t stripe_rows_;
  Changes changes_;
  /// The stripe's dictionary, and then a NULL.
  duckdb::buffer_ptr<duckdb::VectorChildBuffer> dictionary_;
  idx_t entries_ = 0;
};

}  // namespace dipper::engine::duck::orcfile
