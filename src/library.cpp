#include <dipper/dipper.h>

const char* dipper_version() { return DIPPER_VERSION; }
