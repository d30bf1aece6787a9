#include <gtest/gtest.h>

#include <future>

#include "session/service.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  dipper::session::prepare_process();
  return std::async(std::launch::async, [] { return RUN_ALL_TESTS(); }).get();
}
