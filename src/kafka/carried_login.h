#pragma once

#include <string>
#include <string_view>

#include "kafka/security.h"

/// A login that another machine can use, with all that it names on this one. The bytes hold secrets.
namespace dipper::kafka {

/// A login with this one setting stands for a carried one. No table's properties can give it.
inline constexpr const char* kCarriedLogin = "carried";

/// Throws Storage.
std::string carry(const Security& security);
/// The files that it names are in memory.
Security unpack_carried(std::string_view bytes);

}  // namespace dipper::kafka
