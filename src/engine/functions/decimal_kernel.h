#pragma once

#include "engine/functions/decimal_arithmetic.h"
#include "engine/functions/kernel.h"

namespace dipper::engine {

/// An operation on two columns of integers or DECIMALs, with a DECIMAL result.
Kernel decimal_kernel(Operation operation);

}  // namespace dipper::engine
