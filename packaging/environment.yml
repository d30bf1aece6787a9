# What builds the conda package. `./dev package` installs it.
channels:
  - conda-forge
dependencies:
  - rattler-build=0.63
