#pragma once

// Include this before Highway. The vector code is compiled for these processors, and chosen when it first runs: AVX-512
// with byte compression, AVX2 and SSE2 on x86-64, NEON on Arm, and EMU128, which is plain C++ and the others' reference
// in the tests.
#define HWY_COMPILE_ALL_ATTAINABLE
#define HWY_DISABLED_TARGETS (~(HWY_AVX3_DL | HWY_AVX2 | HWY_SSE2 | HWY_NEON_WITHOUT_AES | HWY_EMU128))
