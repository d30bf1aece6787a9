#include "storage/path.h"

#include <fmt/format.h>

#include <filesystem>

#include "common/text.h"

namespace dipper::storage {

std::string locate(std::string_view text) {
  std::string_view path = text;
  if (equals_ignoring_case(path.substr(0, 5), "file:")) {
    path.remove_prefix(5);
    if (path.starts_with("//localhost/")) path.remove_prefix(std::string_view("//localhost").size());
  }
  const std::size_t colon = path.find(":/");
  if ((colon != std::string_view::npos && path.find('/') > colon) ||
      (path.size() < text.size() && path.starts_with("//") && !path.starts_with("///"))) {
    throw Error(ErrorCode::Unsupported, fmt::format("the location {} is not on this machine", excerpt(text)),
                Hint{"give a local path, such as /data/events or file:///data/events"});
  }
  if (trim(path).empty() || path.find('\0') != std::string_view::npos) {
    throw Error(ErrorCode::InvalidArgument, fmt::format("{} is no location", excerpt(text)), Hint{"give a path"});
  }
  try {
    const std::string resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(path));
    return resolved.size() > 1 ? std::string(trim_end(resolved, "/")) : resolved;
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error(ErrorCode::Storage, fmt::format("cannot use {}: {}", excerpt(text), error.code().message()));
  }
}

std::string uri(std::string_view path) { return fmt::format("file:{}", path); }

std::string child(std::string_view folder, std::string_view relative) {
  return fmt::format("{}{}{}", folder, relative.empty() || folder.ends_with('/') ? "" : "/", relative);
}

std::string parent(std::string_view path) {
  return std::string(path.substr(0, std::max<std::size_t>(path.rfind('/'), 1)));
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/' || folder == "/");
}

std::string relative(std::string_view path, std::string_view folder) {
  path.remove_prefix(folder.size());
  return std::string(path.substr(path.starts_with('/') ? 1 : 0));
}

}  // namespace dipper::storage
