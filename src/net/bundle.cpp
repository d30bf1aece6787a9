#include "net/bundle.h"

#include <dlfcn.h>
#include <sasl/sasl.h>

#include "common/config/environment.h"

namespace dipper::net {
namespace {

std::filesystem::path library_folder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&sasl_set_path), &library);
  return std::filesystem::path(library.dli_fname).parent_path();
}

}  // namespace

const std::filesystem::path& bundle_folder() {
  static const std::filesystem::path kFolder =
      std::filesystem::exists(library_folder() / "cacert.pem") ? library_folder() : std::filesystem::path();
  return kFolder;
}

void use_bundle() {
  // A build that is no release has the toolchain's.
  const auto zones = bundle_folder().empty() ? library_folder() / "../share/zoneinfo" : bundle_folder() / "zoneinfo";
  setenv("TZDIR", zones.c_str(), 0);  // NOLINT(concurrency-mt-unsafe): the library has no other way to be told.
  if (bundle_folder().empty()) return;
  std::string mechanisms = bundle_folder() / "sasl2";
  sasl_set_path(SASL_PATH_TYPE_PLUGIN, mechanisms.data());
}

const std::string& bundled_authorities() {
  static const std::string kFile = []() -> std::string {
    if (bundle_folder().empty()) return "";
    const std::string named = environment_variable("SSL_CERT_FILE");
    return named.empty() ? (bundle_folder() / "cacert.pem").string() : named;
  }();
  return kFile;
}

}  // namespace dipper::net
