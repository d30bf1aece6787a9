#include "net/bundle.h"

#include <sasl/sasl.h>

#include "common/environment.h"

namespace dipper::net {
namespace {

std::string& authorities_file() {
  static std::string path;
  return path;
}

}  // namespace

void use_bundle(const std::filesystem::path& folder) {
  std::string mechanisms = folder / "sasl2";
  if (!std::filesystem::exists(mechanisms)) return;
  sasl_set_path(SASL_PATH_TYPE_PLUGIN, mechanisms.data());
  authorities_file() = environment_variable("SSL_CERT_FILE");
  if (authorities_file().empty()) authorities_file() = folder / "cacert.pem";
}

const std::string& bundled_authorities() { return authorities_file(); }

}  // namespace dipper::net
