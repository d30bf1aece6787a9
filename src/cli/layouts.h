#pragma once

#include <memory>
#include <string>

#include "cli/options.h"
#include "session/result.h"

namespace dipper::cli {

/// Appends one result's text as its rows come. The result and the options must outlive it.
class RowPrinter {
 public:
  virtual ~RowPrinter() = default;

  virtual void add(const formats::RowsView& rows, std::string& out) = 0;
  virtual void end(std::string& out) = 0;
};

std::unique_ptr<RowPrinter> make_printer(const session::Result& result, const OutputOptions& options);
/// A table that fits the terminal, or a block of lines for each row if that is asked for or nothing else fits.
std::unique_ptr<RowPrinter> make_table_printer(const session::Result& result, const OutputOptions& options);

}  // namespace dipper::cli
