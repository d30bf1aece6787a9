#include "engine/files/orc/stripe_reader.h"

#include <algorithm>

#include "engine/files/orc/screening.h"

namespace dipper::engine::duck::orcfile {
namespace {

void add_leaves(const Match& match, ScannedFile& file) {
  // A decimal keeps one more digit than its column, by which it is rounded.
  constexpr int kScaleForOtherTypes = 18;
  const StoredColumn* stored = match.stored;
  if (stored == nullptr) return;
  const Type& type = *match.type;
  if (stored->kind == orc::DECIMAL && stored->precision == 0) {
    const int scale = type.scale + (type.precision < kMaxPrecision ? 1 : 0);
    file.open_scale = std::max(file.open_scale, type.kind == Kind::Decimal ? scale : kScaleForOtherTypes);
  }
  const std::size_t before = file.leaves.size();
  for (const Match& part : match.parts) add_leaves(part, file);
  if (file.leaves.size() > before) return;
  // The library reads a struct's NULLs only together with a field.
  while (stored->kind == orc::STRUCT && !stored->parts.empty()) stored = stored->parts.data();
  file.leaves.push_back(stored->id);
}

std::uint64_t bytes_per_row(const Tail& tail, const std::list<std::uint64_t>& leaves) {
  constexpr std::uint64_t kValueBytes = 16;
  if (tail.statistics.empty() || tail.rows == 0) return 1;
  std::uint64_t total = 1;
  for (const std::uint64_t leaf : leaves) {
    const Statistics statistics = Statistics::parse(tail.statistics[leaf]);
    const bool has_lengths =
        statistics.family == Statistics::Family::Text || statistics.family == Statistics::Family::Binary;
    const Int128 lengths = has_lengths && statistics.sum ? std::get<Int128>(*statistics.sum) : 0;
    const Int128 bytes = (Int128{statistics.values.value_or(0)} * kValueBytes) + lengths;
    total += static_cast<std::uint64_t>(std::clamp<Int128>(bytes / tail.rows, 0, UINT32_MAX));
  }
  return total;
}

/// No block of a sound stripe is larger. Numbers shrink the most, by runs and then by the codec.
std::uint64_t largest_block(const Stripe& stripe) {
  return std::clamp<std::uint64_t>(stripe.bytes() << 14, 128 << 20, INT32_MAX);
}

}  // namespace

ScannedFile::ScannedFile(const SplitRequest& of, const lake::DataFile& data)
    : request(of),
      file(data),
      open(of.plan.table().open(data), data.file.path),
      is_julian(open.is_julian(of.plan.table().layout().definition.properties)),
      matches(match_columns(of.plan.table(), data.file.path, open.tail().root, of.columns)),
      pruner(of, open.tail(), matches, is_julian) {
  const Tail& tail = open.tail();
  for (const Match& match : matches) add_leaves(match, *this);
  reading(file.file.path, [&] {
    row_bytes = bytes_per_row(tail, leaves);
    if (!pruner.has_filters()) return;
    const auto statistics = [&](std::uint32_t column) {
      return tail.statistics.empty() ? Statistics() : Statistics::parse(tail.statistics[column]);
    };
    is_ruled_out = !pruner.may_pass({tail.rows, statistics});
    if (!is_ruled_out && tail.stripes.size() > 1) stripe_statistics = tail.read_stripe_statistics(open.bytes());
  });
}

bool ScannedFile::may_pass(std::size_t stripe) const {
  if (is_ruled_out || stripe_statistics.empty()) return !is_ruled_out;
  const std::vector<std::string_view> columns = Message(stripe_statistics[stripe]).all(1);
  const auto statistics = [&](std::uint32_t column) { return Statistics::parse(columns[column]); };
  return columns.size() != open.tail().column_count || pruner.may_pass({open.tail().stripes[stripe].rows, statistics});
}

std::uint64_t StripeReader::group_count(const Tail& tail, const Stripe& stripe) {
  return tail.stride > 0 && stripe.index_bytes > 0 ? (stripe.rows + tail.stride - 1) / tail.stride : 1;
}

StripeReader::StripeReader(const ScannedFile& file, const Stripe& stripe, std::uint64_t first, std::uint64_t end)
    : file_(file),
      tail_(file.open.tail()),
      stripe_(stripe),
      stride_(group_count(tail_, stripe) > 1 ? tail_.stride : stripe.rows),
      group_(first),
      end_group_(end),
      batch_rows_(std::clamp<std::uint64_t>((std::uint64_t{8} << 20) / file.row_bytes, 1, formats::kBatchRows)),
      bytes_(file.open.bytes()),
      pool_(largest_block(stripe)),
      decoding_{file.request.plan.table(), file.file, {}, {}, file.is_julian, file.open_scale, stripe.rows} {
  if (file.leaves.empty()) return;
  // A small stripe takes one request.
  constexpr std::uint64_t kSmallBytes = 1 << 20;
  const std::uint64_t start = stripe.bytes() <= kSmallBytes ? stripe.offset : stripe.footer_offset();
  bytes_.announce({{start, stripe.offset + stripe.bytes() - start}});
  footer_ = StripeFooter::read(bytes_, tail_, stripe);
  reader_ = library_reader(bytes_, tail_, stripe, pool_);
  index_.emplace(bytes_, tail_, footer_, *reader_, group_count(tail_, stripe));
  start_rows(*reader_);
  decoding_.selected = rows_->getSelectedColumns();
  decoding_.zone = footer_.zone;
  announce_streams();
}

void StripeReader::start_rows(const orc::Reader& reader) {
  orc::RowReaderOptions options;
  options.includeTypes(file_.leaves).setEnableLazyDecoding(true).setUseTightNumericVector(true);
  rows_ = reader.createRowReader(options.forcedScaleOnHive11Decimal(file_.open_scale));
}

void StripeReader::announce_streams() {
  // The indexes are apart, because they may show that no data is needed.
  std::vector<ReadAhead::Range> indexes;
  std::vector<ReadAhead::Range> data;
  for (const Stream& stream : footer_.streams) {
    if (!decoding_.selected[stream.column]) continue;
    (stream.kind >= orc::StreamKind_ROW_INDEX ? indexes : data).push_back({stream.offset, stream.bytes});
  }
  bytes_.announce(indexes);
  bytes_.announce(data);
}

bool StripeReader::may_pass(std::uint64_t group) {
  if (!index_ || !file_.pruner.has_filters()) return true;
  return file_.pruner.may_pass({.rows = std::min(stride_, stripe_.rows - (group * stride_)),
                                .statistics = [&](std::uint32_t id) { return index_->statistics(id, group); },
                                .bloom_filter = [&](std::uint32_t id) { return index_->bloom_filter(id, group); },
                                .is_utc = names_utc(footer_.zone)});
}

bool StripeReader::start_run() {
  const auto skip_while = [&](bool passes) {
    while (group_ < end_group_ && may_pass(group_) == passes) ++group_;
    return group_;
  };
  const std::uint64_t first = skip_while(false);
  if (first == end_group_) return false;
  ++group_;
  const std::uint64_t end = skip_while(true);
  row_ = first * stride_;
  end_row_ = std::min(end * stride_, stripe_.rows);
  if (decoders_.empty()) start_decoding(skip_while(false) == end_group_);
  if (rows_) move_to(row_);
  if (rows_) decoding_.table.counters().row_groups_read += end - first;
  return true;
}

void StripeReader::start_decoding(bool is_only_run) {
  if (rows_ && is_only_run && tail_.packing.codec == orc::CompressionKind_ZLIB) {
    const InflatedStripe& view = inflated_.emplace(bytes_, tail_.packing, stripe_, footer_);
    start_rows(*library_reader(view, tail_, view.stripe(), pool_));
  }
  if (rows_) {
    tail_.root.for_each([&](const StoredColumn& column) {
      if (decoding_.selected[column.id]) screen_column(bytes_, tail_, footer_, column);
    });
    batch_ = rows_->createRowBatch(batch_rows_);
  }
  for (const Field& column : decoding_.table.layout().columns) {
    decoders_.emplace_back(decoding_, column, file_.matches[decoders_.size()], &tail_.root);
  }
}

void StripeReader::move_to(std::uint64_t row) {
  if (row == library_row_) return;
  // A damaged index could lead to tags that were not screened, so unions are read from their start.
  bool can_seek = true;
  tail_.root.for_each([&](const StoredColumn& column) {
    if (decoding_.selected[column.id]) can_seek = can_seek && column.kind != orc::UNION && index_->covers(column.id);
  });
  if (can_seek) rows_->seekToRow(library_row_ = row);
  while (library_row_ < row) {
    file_.request.cancellation.check();
    read_batch(std::min(batch_rows_, row - library_row_));
  }
}

void StripeReader::read_batch(std::uint64_t rows) {
  // The library reads as many rows as the batch says that it holds.
  batch_->capacity = rows;
  expect(rows_->next(*batch_) && batch_->numElements == rows, "a stripe has too few rows");
  library_row_ += rows;
}

std::size_t StripeReader::fill(std::span<duckdb::Vector* const> targets) {
  if (row_ == end_row_ && !start_run()) return 0;
  const std::uint64_t rows = std::min(batch_rows_, end_row_ - row_);
  if (rows_) read_batch(rows);
  for (std::size_t column = 0; column < targets.size(); ++column) {
    if (targets[column] != nullptr) decoders_[column].decode_field(batch_.get(), *targets[column], rows);
  }
  batch_start_ = std::exchange(row_, row_ + rows);
  return rows;
}

}  // namespace dipper::engine::duck::orcfile
