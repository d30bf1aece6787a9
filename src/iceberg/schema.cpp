#include "iceberg/schema.h"
