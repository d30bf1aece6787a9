#include "lake/partition_name.h"

#include <fmt/format.h>

#include "common/strings/text.h"
#include "common/strings/utf8.h"

namespace dipper::lake {

std::string escape(std::string_view text) {
  constexpr std::string_view kSpecial = "\"#%'*/:=?\\{[]^\x7F";
  std::string name;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    code < ' ' || kSpecial.find(c) != std::string_view::npos ? name += fmt::format("%{:02X}", code) : name += c;
  }
  return name;
}

std::string unescape(std::string_view name) {
  std::string bytes;
  std::string characters;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool is_escape = name[at] == '%' && at + 2 < name.size();
    if (const auto code = is_escape ? parse_number<std::uint8_t>(name.substr(at + 1, 2), 16) : std::nullopt) {
      bytes += static_cast<char>(*code);
      utf8::append(characters, *code);
      at += 2;
    } else {
      bytes += name[at];
      characters += name[at];
    }
  }
  return utf8::is_ascii(bytes) || utf8::repair(bytes) == bytes ? bytes : utf8::repair(characters);
}

std::string partition_name(std::span<const Field> keys, std::span<const std::string> values) {
  std::vector<std::string> folders;
  for (const std::string& value : values) {
    folders.push_back(escape(keys[folders.size()].name) + "=" + escape(value.empty() ? kDefaultPartition : value));
  }
  return join(folders, "/");
}

std::vector<std::string> partition_values(std::string_view name) {
  std::vector<std::string> values;
  if (name.empty()) return values;
  for (const std::string_view folder : split(name, '/')) {
    values.push_back(unescape(folder.substr(folder.find('=') + 1)));
  }
  return values;
}

}  // namespace dipper::lake
