#include "scan/index/segment_writer.h"

#include <boost/unordered/unordered_flat_set.hpp>

#include <algorithm>
#include <utility>

#include "common/strings/text.h"
#include "scan/index/segment.h"
#include "scan/trial_decoder.h"

namespace dipper::scan {
namespace {

/// A block is the least that a look-up fetches.
constexpr std::size_t kBlockBytes = std::size_t{1} << 20;
/// A subject's tokens are held until the segment ends, since their number decides its filters' size.
constexpr std::size_t kSegmentTokens = std::size_t{4} << 20;
constexpr Interval kNoRanks{INT64_MAX, INT64_MIN};

void widen(Interval& bounds, std::int64_t rank) { bounds = {std::min(bounds.low, rank), std::max(bounds.high, rank)}; }

void move_bounds(Interval& bounds, std::string& to) {
  append_number(to, bounds.low);
  append_number(to, bounds.high);
  bounds = kNoRanks;
}

}  // namespace

/// One subject's part of a segment.
class SegmentWriter::Column {
 public:
  Column(const Subject& subject, std::size_t gram_bytes, const Table& table, const Cancellation& cancellation)
      : subject_(subject),
        gram_bytes_(gram_bytes),
        holds_bytes_(is_bytes(subject.type(table))),
        decoder_(table, {&subject, 1}, cancellation) {}

  void add(std::span<const kafka::Record> records) {
    const formats::ColumnReader& column = decoder_.decode(records)[0];
    for (std::size_t row = 0; row < records.size(); ++row) {
      any_value(column, row, subject_.path, [&](const formats::ColumnReader& values, std::size_t at) {
        holds_bytes_ ? add_text(values.text(at)) : add_rank(rank_of(values, at));
        return false;
      });
    }
  }

  void end_block() {
    tokens_.emplace_back(block_tokens_.begin(), block_tokens_.end());
    token_count_ += block_tokens_.size();
    block_tokens_.clear();
    if (!holds_bytes_) return move_bounds(ranks_, bounds_);
    bounds_.append(least_.begin(), least_.end()).append(most_.begin(), most_.end());
    least_ = kLastPrefix;
    most_ = {};
  }

  [[nodiscard]] bool is_full() const { return token_count_ >= kSegmentTokens; }

  /// Sized for the usual block, unless a few are far fuller than that.
  [[nodiscard]] std::uint64_t rows() const {
    const std::size_t bits_per_token = gram_bytes_ > 0 ? 8 : 19;
    const std::size_t fullest = std::ranges::max_element(tokens_, {}, &Tokens::size)->size();
    const std::size_t tokens = std::max(token_count_, std::min(fullest * tokens_.size() * 3 / 4, kSegmentTokens));
    return (bits_per_token * tokens / tokens_.size()) + 1;
  }

  void finish(std::string& body) {
    const std::uint64_t row_count = rows();
    const std::size_t blocks = tokens_.size();
    body += std::exchange(bounds_, {});
    const std::size_t start = body.size();
    body.resize(start + segment::filter_bytes(row_count, blocks));
    unsigned char* const bits = unsigned_data(body) + start;
    for (std::size_t block = 0; block < blocks; ++block) {
      for (const std::uint64_t token : tokens_[block]) {
        segment::Probes probes(token, row_count);
        for (int left = segment::probes_for(gram_bytes_); left > 0; --left) {
          const std::uint64_t bit = (probes.next() * blocks) + block;
          bits[bit / 8] |= 1U << (bit % 8);
        }
      }
    }
    tokens_.clear();
    token_count_ = 0;
  }

 private:
  using Tokens = std::vector<std::uint64_t>;
  static constexpr segment::Prefix kLastPrefix = [] {
    segment::Prefix prefix{};
    prefix.fill(UINT8_MAX);
    return prefix;
  }();

  void add_rank(std::int64_t rank) {
    widen(ranks_, rank);
    block_tokens_.insert(rank);
  }

  void add_text(std::string_view text) {
    const segment::Prefix prefix = segment::prefix_of(text);
    if (prefix < least_) least_ = prefix;
    if (prefix > most_) most_ = prefix;
    if (gram_bytes_ == 0) {
      block_tokens_.insert(segment::token_of(text));
    } else {
      segment::for_each_gram(text, gram_bytes_, [&](std::uint64_t gram) { block_tokens_.insert(gram); });
    }
  }

  const Subject& subject_;
  std::size_t gram_bytes_;
  bool holds_bytes_;
  /// Of this subject alone, because a fault elsewhere could hide a value that a query finds.
  TrialDecoder decoder_;

  boost::unordered_flat_set<std::uint64_t> block_tokens_;
  Interval ranks_ = kNoRanks;
  segment::Prefix least_ = kLastPrefix;
  segment::Prefix most_{};

  /// Of the blocks that have ended.
  std::vector<Tokens> tokens_;
  std::size_t token_count_ = 0;
  std::string bounds_;
};

SegmentWriter::SegmentWriter(const Index& index, const Table& table, const Cancellation& cancellation) {
  for (const Subject& subject : index.subjects) {
    columns_.push_back(std::make_unique<Column>(subject, index.gram_bytes, table, cancellation));
  }
}

SegmentWriter::~SegmentWriter() = default;

void SegmentWriter::add(std::span<const kafka::Record> records) {
  for (const auto& column : columns_) column->add(records);
  for (const kafka::Record& record : records) {
    widen(block_times_, record.timestamp);
    block_bytes_ += record.size();
  }
  block_records_ += records.size();
  if (room() == 0 || block_bytes_ >= kBlockBytes) end_block(records.back().offset + 1);
}

void SegmentWriter::end_block(std::int64_t end) {
  for (const auto& column : columns_) column->end_block();
  ends_.push_back(end);
  move_bounds(block_times_, time_bounds_);
  block_records_ = 0;
  block_bytes_ = 0;
}

bool SegmentWriter::is_full() const {
  return ends_.size() == segment::kMaxBlocks || std::ranges::any_of(columns_, &Column::is_full);
}

void SegmentWriter::finish(std::int64_t end, std::string& body) {
  if (block_records_ > 0 || ends_.empty()) end_block(end);
  ends_.back() = end;
  append_number(body, ends_.size());
  for (const auto& column : columns_) append_number(body, column->rows());
  for (const std::int64_t each : std::exchange(ends_, {})) append_number(body, each);
  body += std::exchange(time_bounds_, {});
  for (const auto& column : columns_) column->finish(body);
}

}  // namespace dipper::scan
