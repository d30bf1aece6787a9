# Packs the archive's files as they are. Their libraries are private, so they can clash with no other package's.
package:
  name: dipper
  version: ${{ env.get("DIPPER_VERSION") }}

build:
  script: cp -a "${{ env.get("DIPPER_TREE") }}/." "$PREFIX"
  dynamic_linking:
    binary_relocation: false
  prefix_detection:
    ignore: true

requirements:
  run:
    - __glibc >=${{ env.get("DIPPER_GLIBC") }}

about:
  summary: SQL on Kafka topics where they lie, and on Parquet tables beside them
  license: Apache-2.0
