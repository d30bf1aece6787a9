#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>
#include <string_view>

/// Writes to standard output and error, which may share a screen with a progress line. Thread-safe.
namespace dipper::cli {

/// The terminal's width in cells, or 0 if the descriptor is not a terminal.
std::size_t terminal_width(int descriptor);
/// Whether the descriptor is a terminal that can move its cursor.
bool is_screen(int descriptor);

enum class Style : std::uint8_t { Bold = 1, Faint = 2, Red = 31, Yellow = 33, Cyan = 36 };
/// Styles the text if the descriptor is a screen and NO_COLOR is not set. Otherwise returns the text unchanged.
std::string styled(int descriptor, Style style, std::string_view text);

/// Thrown when the reader of standard output has closed it.
struct OutputClosed : std::exception {};
/// Throws OutputClosed or Storage.
void write_output(std::string_view text);
void write_error(std::string_view text);

/// Shows a line on standard error until anything else is written. Never waits for another writer.
void show_status(std::string_view line);

}  // namespace dipper::cli
