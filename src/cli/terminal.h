#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

/// Standard output and error, which a line of progress may share a screen with. Thread-safe.
namespace dipper::cli {

/// In cells, or 0 if the descriptor is no terminal.
std::size_t terminal_width(int descriptor);
/// Whether it is a terminal that can move its cursor.
bool is_screen(int descriptor);

enum class Style : std::uint8_t { Bold = 1, Faint = 2, Red = 31, Yellow = 33, Cyan = 36 };
/// The text as it is, unless the descriptor is a screen and NO_COLOR is not set.
std::string styled(int descriptor, Style style, std::string_view text);

/// Thrown when whatever read standard output has gone.
struct OutputClosed : std::exception {};
/// Throws OutputClosed or Storage.
void write_output(std::string_view text);
void write_error(std::string_view text);

/// Shows a line on standard error until anything else is written. It never waits for a writer.
void show_status(std::string_view line);

}  // namespace dipper::cli
