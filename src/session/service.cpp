#include "session/service.h"

#include <pthread.h>

#include "net/bundle.h"

namespace dipper::session {

void prepare_process() {
  net::use_bundle();
  constexpr std::size_t kStackBytes = std::size_t{256} << 20;  // Only the pages that are used take memory.
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

}  // namespace dipper::session
