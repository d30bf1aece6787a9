# The compiler of the fuzzers. It stands apart because LLVM pins libraries that Dipper needs in other versions.
channels:
  - conda-forge
dependencies:
  - clangxx=22
  - compiler-rt=22
  - llvm-tools=22
