#pragma once

#include <memory>

#include "cli/options.h"
#include "execution/result.h"
#include "formats/text/row_printer.h"

namespace dipper::cli {

/// Prints a table that fits the terminal, or a block of lines for each row if the options ask for that or no table
/// fits. The result and the options must outlive the printer.
std::unique_ptr<formats::RowPrinter> make_table_printer(const execution::Result& result, const OutputOptions& options);

}  // namespace dipper::cli
