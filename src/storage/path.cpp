#include "storage/path.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "common/strings/text.h"

namespace dipper::storage {
namespace {

/// In lower case. Empty if the text is a path.
std::string scheme_of(std::string_view text) {
  const std::size_t colon = text.find(":/");
  return colon != std::string_view::npos && text.find('/') > colon ? lower(text.substr(0, colon)) : "";
}

std::string locate_remote(std::string scheme, std::string_view text, std::string_view default_store) {
  if (scheme == "s3" || scheme == "s3n") scheme = "s3a";
  if (scheme != "s3a" && scheme != "hdfs" && scheme != "webhdfs" && scheme != "swebhdfs") throw unknown_store(text);
  std::string_view path = text.substr(text.find(':') + 1);
  std::string_view authority = path.starts_with("//") ? path.substr(2, path.find('/', 2) - 2) : "";
  if (path.starts_with("//")) path.remove_prefix(authority.size() + 2);
  if (authority.empty() && scheme_of(default_store) == scheme) {
    authority = store_of(default_store).substr(scheme.size() + 3);
  }
  // A secret may hold a slash.
  if (authority.find('@') != std::string_view::npos ||
      (scheme == "s3a" && authority.find(':') != std::string_view::npos && path.find('@') != std::string_view::npos)) {
    throw Error(ErrorCode::InvalidArgument, "a location cannot hold a login",
                Hint{"for S3, set fs.s3a.access.key and fs.s3a.secret.key"});
  }
  const std::string_view marks = scheme == "s3a" ? "._-" : "._-:[]";
  const auto is_legal = [&](char c) { return is_letter(c) || is_digit(c) || marks.find(c) != std::string_view::npos; };
  if (authority.empty() || !std::ranges::all_of(authority, is_legal) || path.find('\0') != std::string_view::npos) {
    throw Error(
        ErrorCode::InvalidArgument,
        fmt::format("{} names no {}", excerpt(text), scheme == "s3a" ? "bucket" : "cluster"),
        Hint{scheme == "s3a" ? "write s3a://bucket/folder" : "write hdfs://host:port/folder, or set fs.defaultFS"});
  }
  const std::string normal = std::filesystem::path(fmt::format("/.{}", path)).lexically_normal();
  return fmt::format("{}://{}{}", scheme, authority, trim_end(normal, "/"));
}

}  // namespace

Error unknown_store(std::string_view path) {
  return {ErrorCode::Unsupported, fmt::format("Dipper cannot reach the store {}", excerpt(scheme_of(path) + "://")),
          Hint{"give a local path, or one that begins s3://, s3a://, hdfs://, webhdfs:// or swebhdfs://"}};
}

std::string locate(std::string_view text, std::string_view default_store) {
  const std::string scheme = scheme_of(trim(text));
  if (!scheme.empty() && scheme != "file") return locate_remote(scheme, trim(text), default_store);
  if (!text.starts_with('/') || scheme_of(default_store).empty() || scheme_of(default_store) == "file") {
    return locate_here(text);
  }
  return locate(fmt::format("{}{}", store_of(default_store), text));
}

std::string locate_here(std::string_view text) {
  std::string_view path = text;
  if (equals_ignoring_case(path.substr(0, 5), "file:")) {
    path.remove_prefix(5);
    if (path.starts_with("//localhost/")) path.remove_prefix(std::string_view("//localhost").size());
  }
  if (!scheme_of(path).empty() || (path.size() < text.size() && path.starts_with("//") && !path.starts_with("///"))) {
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

std::string uri(std::string_view path) { return fmt::format("{}{}", path.starts_with('/') ? "file:" : "", path); }

std::string_view store_of(std::string_view path) {
  const std::size_t mark = path.starts_with('/') ? std::string_view::npos : path.find("://");
  return mark == std::string_view::npos ? "" : path.substr(0, path.find('/', mark + 3));
}

std::string child(std::string_view folder, std::string_view relative) {
  return fmt::format("{}{}{}", folder, relative.empty() || folder.ends_with('/') ? "" : "/", relative);
}

std::string parent(std::string_view path) {
  if (path == store_of(path)) return "/";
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
