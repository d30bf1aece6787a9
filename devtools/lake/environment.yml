# An S3 server for the tests.
channels:
  - conda-forge
dependencies:
  - seaweedfs
