#include "common/config/property_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unicode/unistr.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "common/error.h"
#include "common/os/descriptor.h"
#include "common/strings/text.h"

namespace dipper {
namespace {

constexpr std::string_view kBlanks = " \t\f";
constexpr std::string_view kVariableOpening = "${env:";
constexpr std::string_view kFileOpening = "${file:";

std::string_view without_mark(std::string_view text) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    throw Error(ErrorCode::InvalidArgument, "the file is in UTF-16", Hint{"save it as UTF-8"});
  }
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

void skip_any(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

std::string_view take_line(std::string_view& text) {
  skip_any(text, kBlanks);
  const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<std::size_t>(text.size(), 1));
  return line;
}

/// A line with those that continue it. Empty for a comment.
std::string take_entry(std::string_view& text) {
  std::string entry;
  while (true) {
    const std::string_view line = take_line(text);
    if (entry.empty() && (line.starts_with('#') || line.starts_with('!'))) return {};
    entry += line;
    if ((line.size() - trim_end(line, "\\").size()) % 2 == 0) return entry;
    entry.pop_back();
  }
}

/// Consumes a run of `\uXXXX`, in which two may make one character.
void take_code_units(std::string_view& entry, std::string& text) {
  icu::UnicodeString units;
  for (; entry.starts_with("\\u"); entry.remove_prefix(6)) {
    const auto unit = parse_number<std::uint16_t>(entry.substr(2, 4), 16);
    if (!unit || entry.size() < 6) {
      throw Error(ErrorCode::InvalidArgument, "a \\u is not followed by four hexadecimal digits",
                  Hint{"write each backslash twice"});
    }
    units.append(static_cast<char16_t>(*unit));
  }
  units.toUTF8String(text);
}

std::string take_unescaped(std::string_view& entry, std::string_view ends) {
  constexpr std::string_view kLetters = "tnrf";
  constexpr std::string_view kControls = "\t\n\r\f";
  std::string text;
  while (!entry.empty() && ends.find(entry[0]) == std::string_view::npos) {
    if (entry.starts_with("\\u")) {
      take_code_units(entry, text);
      continue;
    }
    const bool escaped = entry[0] == '\\' && entry.size() > 1;
    entry.remove_prefix(escaped ? 1 : 0);
    const std::size_t control = escaped ? kLetters.find(entry[0]) : std::string_view::npos;
    text += control == std::string_view::npos ? entry[0] : kControls[control];
    entry.remove_prefix(1);
  }
  return text;
}

std::string variable_value(std::string_view setting, const std::string& name) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no variable is added or removed once threads run.
  if (const char* value = std::getenv(name.c_str())) return value;
  throw Error(ErrorCode::InvalidArgument,
              fmt::format("{} refers to the environment variable {}, which is not set", setting, excerpt(name)),
              Hint{"export it before you start Dipper"});
}

std::string file_value(std::string_view setting, std::string_view place) {
  const std::size_t colon = place.find(':');
  const std::string path(place.substr(0, colon));
  if (colon == std::string_view::npos) {
    return std::string(trim_end(without_mark(read_setting_file(setting, path)), "\r\n"));
  }
  if (auto value = find_property(read_property_file(setting, path), place.substr(colon + 1))) return *value;
  throw Error(ErrorCode::InvalidArgument, fmt::format("{} refers to the property {}, which {} does not have", setting,
                                                      excerpt(place.substr(colon + 1)), path));
}

bool opens_reference(std::string_view text) {
  return text.starts_with(kVariableOpening) || text.starts_with(kFileOpening);
}

}  // namespace

std::string read_setting_file(std::string_view setting, const std::string& path) {
  constexpr std::size_t kMaxBytes = std::size_t{16} << 20;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes;
  std::array<char, 16384> piece{};
  for (ssize_t size = 0; file && (size = read(file.get(), piece.data(), piece.size())) >= 0;) {
    if (size == 0) return bytes;
    if (bytes.append(piece.data(), size).size() > kMaxBytes) {
      throw Error(ErrorCode::LimitExceeded, fmt::format("{} has more than {} bytes", path, kMaxBytes),
                  Hint{fmt::format("check {}", setting)});
    }
  }
  throw Error(ErrorCode::Storage, fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)),
              Hint{fmt::format("check {}", setting)});
}

Properties parse_java_properties(std::string_view text) {
  Properties properties;
  for (text = without_mark(text); !text.empty();) {
    const std::string line = take_entry(text);
    if (line.empty()) continue;
    std::string_view entry = line;
    const std::string key = take_unescaped(entry, "=: \t\f");
    skip_any(entry, kBlanks);
    if (entry.starts_with('=') || entry.starts_with(':')) entry.remove_prefix(1);
    skip_any(entry, kBlanks);
    properties[key] = take_unescaped(entry, "");
  }
  return properties;
}

Properties read_property_file(std::string_view setting, const std::string& path) {
  const std::string text = read_setting_file(setting, path);
  try {
    return parse_java_properties(text);
  } catch (const Error& error) {
    throw error.within("cannot read " + path);
  }
}

bool is_reference(std::string_view value) { return opens_reference(value) && value.find('}') == value.size() - 1; }

bool has_reference(std::string_view value) {
  return value.find(kFileOpening) != std::string_view::npos || value.find(kVariableOpening) != std::string_view::npos;
}

std::string resolve_references(std::string_view setting, std::string_view value) {
  const std::size_t last_closing = value.rfind('}') + 1;
  std::string resolved;
  for (std::size_t at = 0; at < value.size(); ++at) {
    if (at >= last_closing || !opens_reference(value.substr(at))) {
      resolved += value[at];
      continue;
    }
    const std::string_view reference = value.substr(at, value.find('}', at) - at);
    resolved += reference.starts_with(kFileOpening)
                    ? file_value(setting, reference.substr(kFileOpening.size()))
                    : variable_value(setting, std::string(reference.substr(kVariableOpening.size())));
    at += reference.size();
  }
  return resolved;
}

}  // namespace dipper
