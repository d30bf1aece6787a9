#pragma once

#include <string>
#include <string_view>

/// Tells files that are not text by their first bytes. Each function throws BadRecord, and names what the file is.
namespace dipper::lake {

/// How many of a file's first bytes the functions want.
inline constexpr std::size_t kSignatureBytes = std::size_t{64} << 10;

/// Refuses the formats of other tables, archives, and the compressions that Dipper does not read.
void refuse_binary(std::string_view start, const std::string& path);
/// For a file that lacks the signature of its table's format: a clause that says what the file is. Does not throw.
std::string describe_other_format(std::string_view start);
/// Refuses a compression that Dipper would read if the file's name told of it. In an encoding other than
/// UTF-8, text may begin as some of them do.
void refuse_compressed(std::string_view start, const std::string& path, bool is_utf8);
/// Refuses UTF-16 and UTF-32, for a table that declares no encoding.
void refuse_wide_text(std::string_view start, const std::string& path);

// These three throw nothing.
/// The usual suffix, such as `.gz`, of the compression whose signature the file has. Empty if it has none.
std::string_view compression_shown(std::string_view start);
/// The name of the file's encoding, if that is UTF-16 or UTF-32. Otherwise empty.
std::string_view wide_encoding_shown(std::string_view start);
/// Whether the very first bytes hold a control character that text does not.
bool begins_as_binary(std::string_view start);

}  // namespace dipper::lake
