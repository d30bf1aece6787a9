#include "engine/files/orc/texts.h"

#include "common/strings/text.h"
#include "common/strings/utf8.h"
#include "engine/duck/bridge.h"
#include "formats/text/printing.h"
#include "formats/vectors/cells.h"

namespace dipper::engine::duck::orcfile {
namespace {

using duckdb::FlatVector;
using duckdb::string_t;

}  // namespace

void copy_nulls(const orc::ColumnVectorBatch& batch, duckdb::Vector& target, idx_t rows) {
  if (!batch.hasNulls) return;
  duckdb::ValidityMask& validity = FlatVector::Validity(target);
  validity.Initialize(std::max(validity.Capacity(), rows));
  auto* const bits = reinterpret_cast<std::uint8_t*>(validity.GetData());
  const auto* const flags = reinterpret_cast<const unsigned char*>(batch.notNull.data());
  idx_t row = 0;
  // The product gathers the lowest bits of eight bytes in its highest byte.
  for (; row + 8 <= rows; row += 8) {
    bits[row / 8] = (boost::endian::load_little_u64(flags + row) * 0x0102040810204080) >> 56;
  }
  for (; row < rows; ++row) {
    if (flags[row] == 0) validity.SetInvalidUnsafe(row);
  }
}

TextDecoder::TextDecoder(const StoredColumn& stored, Type type, std::uint64_t stripe_rows)
    : type_(std::move(type)), is_padded_(stored.kind == orc::CHAR), stripe_rows_(stripe_rows) {}

void TextDecoder::split_texts(std::string_view bytes, duckdb::Vector& target, idx_t rows, auto length_at) {
  const auto owned = duckdb::make_buffer<duckdb::VectorBuffer>(bytes.size() + kReadPadding);
  char* next = reinterpret_cast<char*>(owned->GetData());
  const char* const end = std::ranges::copy(bytes, next).out;
  duckdb::StringVector::AddBuffer(target, owned);
  const bool is_utf8 = type_.kind == Kind::Binary || utf8::is_ascii(bytes);
  // Well-formed bytes hold only well-formed texts, unless a text ends within a character.
  const bool is_all_utf8 = is_utf8 || formats::is_utf8(bytes);
  const auto starts_character = [&](const char* at) { return at == end || (*at & 0xC0) != 0x80; };
  const bool is_kept = !is_padded_ && (type_.kind == Kind::String || type_.kind == Kind::Binary);
  formats::ColumnWriter out = writer_of(target, type_);
  auto* const texts = FlatVector::GetData<string_t>(target);
  for (idx_t row = 0; row < rows; ++row) {
    const std::uint64_t size = length_at(row);
    expect(std::cmp_less_equal(size, end - next), "a text in it has an impossible length");
    const bool is_sound = is_utf8 || (is_all_utf8 && starts_character(next) && starts_character(next + size));
    if (is_kept && is_sound) {
      size > string_t::INLINE_LENGTH ? out.borrow_text(row, {next, size}) : out.set_padded_text(row, {next, size});
    } else {
      texts[row] = fitted({next, size}, is_sound, target);
    }
    next += size;
  }
}

string_t TextDecoder::fitted(std::string_view text, bool is_utf8, duckdb::Vector& owner) {
  if (!is_utf8 && !formats::is_utf8(text)) {
    changes_.is_repaired = true;
    const string_t repaired = duckdb::StringVector::AddString(owner, utf8::repair(text));
    return fitted({repaired.GetData(), repaired.GetSize()}, /*is_utf8=*/true, owner);
  }
  // The spaces after a CHAR are no part of its value.
  if (is_padded_ || type_.kind == Kind::Char) text = trim_end(text, " ");
  const bool may_be_long = type_.precision > 0 && std::ssize(text) > type_.precision;
  const std::string_view kept = may_be_long ? formats::fit_text(text, type_) : text;
  changes_.is_cut = changes_.is_cut || kept.size() < text.size();
  return {kept.begin(), static_cast<std::uint32_t>(kept.size())};
}

void TextDecoder::load_dictionary(const orc::StringDictionary& stored) {
  entries_ = stored.dictionaryOffset.size() - 1;
  expect(entries_ < UINT32_MAX, "a dictionary in it has an impossible size");
  dictionary_ = duckdb::DictionaryVector::CreateReusableDictionary(logical_type(type_), entries_ + 1);
  const auto* const offsets = reinterpret_cast<const std::uint64_t*>(stored.dictionaryOffset.data());
  split_texts({stored.dictionaryBlob.data(), stored.dictionaryBlob.size()}, dictionary_->data, entries_,
              [&](idx_t entry) { return offsets[entry + 1] - offsets[entry]; });
  FlatVector::GetData<string_t>(dictionary_->data)[entries_] = string_t("");
  FlatVector::SetNull(dictionary_->data, entries_, true);
}

TextDecoder::Changes TextDecoder::decode(const orc::ColumnVectorBatch& batch, duckdb::Vector& target, idx_t rows) {
  const char* const present = batch.hasNulls ? batch.notNull.data() : nullptr;
  const auto is_null = [&](idx_t row) { return present != nullptr && present[row] == 0; };
  if (!batch.isEncoded) {
    const auto& texts = dynamic_cast<const orc::StringVectorBatch&>(batch);
    const std::int64_t* const lengths = texts.length.data();
    copy_nulls(batch, target, rows);
    split_texts({texts.blob.data(), texts.blob.size()}, target, rows,
                [&](idx_t row) { return is_null(row) ? 0 : lengths[row]; });
    return changes_;
  }
  const auto& encoded = dynamic_cast<const orc::EncodedStringVectorBatch&>(batch);
  if (!dictionary_) load_dictionary(*encoded.dictionary);
  duckdb::SelectionVector chosen(rows);
  const auto* const indexes = reinterpret_cast<const std::uint64_t*>(encoded.index.data());
  bool is_within = true;
  for (idx_t row = 0; row < rows; ++row) {
    is_within &= is_null(row) || indexes[row] < entries_;
    chosen[row] = is_null(row) ? entries_ : indexes[row];
  }
  expect(is_within, "a text in it is not in its dictionary");
  if (2 * entries_ < stripe_rows_) {
    target.Dictionary(dictionary_, chosen);
    return changes_;
  }
  const auto* const entries = FlatVector::GetData<string_t>(dictionary_->data);
  auto* const texts = FlatVector::GetData<string_t>(target);
  for (idx_t row = 0; row < rows; ++row) texts[row] = entries[chosen[row]];
  copy_nulls(batch, target, rows);
  duckdb::StringVector::AddHeapReference(target, dictionary_->data);
  return changes_;
}

}  // namespace dipper::engine::duck::orcfile
