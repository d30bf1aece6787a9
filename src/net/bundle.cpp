#include "net/bundle.h"

#include <dlfcn.h>
#include <sasl/sasl.h>

#include <filesystem>

#include "common/environment.h"

namespace dipper::net {
namespace {

std::string& authorities_file() {
  static std::string path;
  return path;
}

}  // namespace

void use_bundle() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&sasl_set_path), &library);
  const std::filesystem::path folder = std::filesystem::path(library.dli_fname).parent_path();
  if (!std::filesystem::exists(folder / "cacert.pem")) return;
  std::string mechanisms = folder / "sasl2";
  sasl_set_path(SASL_PATH_TYPE_PLUGIN, mechanisms.data());
  authorities_file() = environment_variable("SSL_CERT_FILE");
  if (authorities_file().empty()) authorities_file() = folder / "cacert.pem";
}

const std::string& bundled_authorities() { return authorities_file(); }

}  // namespace dipper::net
