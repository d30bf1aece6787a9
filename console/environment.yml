# What builds and checks the console. `./dev` installs it.
channels:
  - conda-forge
dependencies:
  - nodejs=24
  - esbuild=0.28
  - biome=2.4
