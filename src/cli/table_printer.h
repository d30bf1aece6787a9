#pragma once

#include <memory>

#include "cli/options.h"
#include "execution/result.h"
#include "formats/text/row_printer.h"

namespace dipper::cli {

/// A table that fits the terminal, or a block of lines for each row if that is asked for or nothing else fits. The
/// result and the options must outlive it.
std::unique_ptr<formats::RowPrinter> make_table_printer(const execution::Result& result, const OutputOptions& options);

}  // namespace dipper::cli
