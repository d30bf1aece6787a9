#pragma once

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>
#include <vector>

namespace dipper::test {

/// Runs a test with the vector code of each kind that this processor has, and with the plain code.
class EachProcessor : public testing::TestWithParam<std::int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

inline std::vector<std::int64_t> processors() {
  std::vector<std::int64_t> targets{HWY_EMU128};
  for (const std::int64_t target : {HWY_AVX3_DL, HWY_AVX2, HWY_SSE2, HWY_NEON_WITHOUT_AES}) {
    if ((hwy::SupportedTargets() & target) != 0) targets.push_back(target);
  }
  return targets;
}

}  // namespace dipper::test
