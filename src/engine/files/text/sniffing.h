#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "engine/files/text/preamble.h"
#include "formats/inference/csv_types.h"
#include "formats/inference/learner.h"

/// Text files that no table describes. Calls throw Error, with the path.
namespace dipper::engine::duck {

/// A text file whose start has been read.
class SniffedText {
 public:
  /// `settings` are those of a path in FROM.
  SniffedText(std::unique_ptr<storage::Reader> file, std::string path, const Properties& settings);

  [[nodiscard]] bool is_json() const { return !shape_; }
  /// Whether the file is CSV with fewer than two columns, as any text is.
  [[nodiscard]] bool is_bare() const { return shape_ && shape_->names.size() < 2; }
  /// Whether the file has only spaces and separators.
  [[nodiscard]] bool is_blank() const { return shape_ && shape_->names.empty(); }

 private:
  friend class TextSample;

  std::string path_;
  lake::Lines lines_;
  std::optional<formats::inference::CsvShape> shape_;
};

/// Finds the columns of files that are all CSV, or all JSON, from their first rows. Not thread-safe.
class TextSample {
 public:
  /// Learns from rows of about `bytes` in all.
  void add(SniffedText& file, std::uint64_t bytes, const Cancellation& cancellation);
  /// Gives `table` its SerDe and columns, and adds to its properties, which must hold the settings.
  void define(lake::Definition& table, const NoticeSink& notice) const;

 private:
  void check_header(const SniffedText& file);

  formats::inference::CsvTypes csv_;
  formats::inference::Learner json_{formats::inference::Content::Object};
  bool is_json_ = false;
  /// The first file of which rows were left unread, the first CSV file with a header, and the first without.
  std::string unfinished_;
  std::string with_header_;
  std::string without_header_;
};

/// Takes whatever stands above the rows off a CSV file of a path in FROM.
Preamble sniffed_preamble(lake::Lines& lines, const std::string& path, const lake::Layout& layout);

/// What to do about a path's file that is not UTF-8.
std::string encoding_advice();

}  // namespace dipper::engine::duck
