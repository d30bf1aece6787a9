#pragma once

#include "engine/functions/function.h"

/// Each function returns the built-in functions that one source file defines.
namespace dipper::engine {

Functions aggregate_functions();
Functions arithmetic_operators();
Functions array_functions();
Functions calendar_functions();
Functions cast_functions();
Functions comparison_operators();
Functions conditional_functions();
Functions connection_functions();
Functions constructor_functions();
Functions distribution_functions();
Functions encoding_functions();
Functions formatting_functions();
Functions hash_functions();
Functions header_functions();
Functions inferred_text_functions();
Functions json_functions();
Functions mask_functions();
Functions math_functions();
Functions native_functions();
Functions host_functions();
Functions pattern_functions();
Functions rounding_functions();
Functions statistics_functions();
Functions table_functions();
Functions text_functions();
Functions time_functions();
Functions url_functions();
Functions window_functions();
Functions word_functions();
Functions xml_functions();

/// Binds a table function that gives a STRING column for each argument after its first.
Typed bind_text_tuple(Binding& call);

}  // namespace dipper::engine
