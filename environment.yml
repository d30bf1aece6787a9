# Everything that builds and tests Dipper. `./dev` installs it.
channels:
  - conda-forge
dependencies:
  # Compiler and build tools
  - gxx_linux-64=14
  - cmake=4
  - ninja=1
  - ccache=4
  - mold=2
  # Libraries
  - libduckdb=1.5.1
  - librdkafka=2.14
  - simdjson=4.6
  - lz4-c=1.10
  - zstd=1.5
  - snappy=1.2
  - zlib=1.3
  - libcrc32c=1.1
  - libsqlite=3.*,>=3.45
  - cli11=2
  - fmt=12.1
  - pcre2=10
  - icu=78
  - pugixml=1
  - openssl=3
  - libboost-headers=1.*,>=1.86
  - nlohmann_json=3
  - libcurl=8
  - libprotobuf=6
  - libhwy=1.4
  - xxhash=0.8
  - krb5=1
  - cyrus-sasl=2
  - libedit=3
  # Tests
  - gtest=1.17
  - rapidcheck
  - python=3.13
  - pip
  - pytest=9
  - pyte=0.8
  - python-confluent-kafka=2.14
  # What confluent-kafka's serializers need
  - attrs
  - authlib
  - cachetools
  - fastavro
  - googleapis-common-protos
  - httpx
  - jsonschema
  - orjson
  - protobuf
  # Servers
  - openjdk=17
  - maven=3.9
