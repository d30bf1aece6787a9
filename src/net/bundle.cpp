#include "net/bundle.h"

#include <dlfcn.h>
#include <sasl/sasl.h>

#include "common/config/environment.h"

namespace dipper::net {

const std::filesystem::path& bundle_folder() {
  static const std::filesystem::path kFolder = [] {
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&sasl_set_path), &library);
    const std::filesystem::path folder = std::filesystem::path(library.dli_fname).parent_path();
    return std::filesystem::exists(folder / "cacert.pem") ? folder : std::filesystem::path();
  }();
  return kFolder;
}

void use_bundle() {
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
