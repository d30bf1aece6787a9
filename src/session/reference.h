#pragma once

#include <string>

/// The manual's reference pages in Markdown, generated from the tables that the code itself uses.
namespace dipper::session {

std::string function_reference();
std::string setting_reference();

}  // namespace dipper::session
