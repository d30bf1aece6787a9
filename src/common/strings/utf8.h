#pragma once

#include <cstddef>
#include <string>
#include <string_view>

/// Characters here are Unicode code points. Malformed bytes read as U+FFFD.
namespace dipper::utf8 {

bool is_ascii(std::string_view text);
std::size_t length(std::string_view text);
/// The first `characters` characters, or all of a shorter text.
std::string_view prefix(std::string_view text, std::size_t characters);

std::u32string decode(std::string_view text);
std::string encode(std::u32string_view characters);
void append(std::string& text, char32_t character);
/// Converts any bytes to well-formed UTF-8.
std::string repair(std::string_view bytes);

}  // namespace dipper::utf8
