#include "server/web/assets.h"

// Has the assembler put a file of the console's build, and a zero byte, under a name.
#define DIPPER_EMBED(name, file)                                                                         \
  asm(".pushsection .rodata\n" #name ": .incbin \"" DIPPER_CONSOLE "/" file "\"\n.byte 0\n.popsection"); \
  extern "C"                                                                                             \
      [[gnu::visibility("hidden")]] const char name[]  // NOLINT(modernize-avoid-c-arrays,bugprone-macro-parentheses)

DIPPER_EMBED(dipper_console_page, "index.html");
DIPPER_EMBED(dipper_console_script, "console.js");
DIPPER_EMBED(dipper_console_style, "console.css");
DIPPER_EMBED(dipper_console_icon, "icon.svg");

namespace dipper::server::web {

std::optional<Asset> find_asset(std::string_view path) {
  if (path == "/") return Asset{"text/html; charset=utf-8", dipper_console_page};
  if (path == "/console.js") return Asset{"text/javascript; charset=utf-8", dipper_console_script};
  if (path == "/console.css") return Asset{"text/css; charset=utf-8", dipper_console_style};
  if (path == "/icon.svg") return Asset{"image/svg+xml", dipper_console_icon};
  return std::nullopt;
}

}  // namespace dipper::server::web
