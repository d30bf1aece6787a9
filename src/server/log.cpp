#include "server/log.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <chrono>
#include <cstdio>

#include "common/strings/utf8.h"
#include "formats/text/printing.h"

namespace dipper::server {

void log(Level level, std::string_view event, std::initializer_list<LogField> fields) {
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  std::string line = fmt::format(R"({{"time":"{:%FT%TZ}","level":"{}","event":"{}")", now,
                                 level == Level::Info ? "info" : "warning", event);
  for (const auto& [name, value] : fields) {
    if (const auto* number = std::get_if<std::uint64_t>(&value)) {
      line += fmt::format(R"(,"{}":{})", name, *number);
    } else if (const std::string_view text = std::get<std::string_view>(value); !text.empty()) {
      formats::print_json_string(line += fmt::format(R"(,"{}":)", name), utf8::repair(text));
    }
  }
  line += "}\n";
  static_cast<void>(std::fwrite(line.data(), 1, line.size(), stderr));
}

std::string full_text(const Error& error) { return utf8::repair(error.full_text()); }

}  // namespace dipper::server
