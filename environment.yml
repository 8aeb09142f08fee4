# Everything that builds, tests and measures cleave. `./dev` creates it on first use.
name: cleave
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - clangxx=21.1.8
  - clang-tools=21.1.8
  - compiler-rt=21.1.8
  - libstdcxx-devel_linux-64=15.2.0
  - libgcc-devel_linux-64=15.2.0
  - sysroot_linux-64=2.28
  - mold=2.40.4
  - cmake=4.3.3
  - ninja=1.13.2
  - ccache=4.13.6
  - patchelf=0.17.2
  - auditwheel=6.6.0
  # Libraries
  - libarrow=25.0.0
  - libparquet=25.0.0
  - libhwy=1.4.0
  - simdutf=8.2.0
  - simdjson=4.6.11
  - fast_float=8.1.0
  - libiconv=1.18
  - re2=2025.11.05
  - pcre2=10.47
  - isa-l=2.32.1
  - fmt=12.1.0
  - nlohmann_json=3.12.0
  - yaml-cpp=0.8.0
  - expat=2.8.5
  # The newest build without LZO, whose GPL would cover the wheel.
  - libarchive=3.8.7=lgpl_*
  - inja=3.5.0
  - libcurl=8.23.0
  - librdkafka=2.14.1
  - openssl=3.6.5
  - krb5=1.22.2
  - cyrus-sasl=2.1.28
  - libthrift=0.22.0
  # libthrift's headers need these.
  - libboost-headers=1.91.0
  # Arrow is built with these too.
  - aws-sdk-cpp=1.11.833
  - aws-crt-cpp=0.40.1
  - aws-c-sdkutils=0.2.7
  - aws-c-common=0.14.2
  - mariadb-connector-c=3.4.8
  # This also brings ICU, at the version that it was built with.
  - libduckdb=1.5.1
  - gtest=1.17.0
  # Python
  - python=3.12.15
  - pip=26.2.1
  - nanobind=2.12.0
  - scikit-build-core=0.12.1
  - numpy=2.5.4
  - pandas=3.0.6
  - pytest=9.1.1
  - pytest-xdist=3.8.0
  - ruff=0.15.9
  - mypy=1.20.0
  - openjdk=21.0.10
  # Independent readers. The benchmark adds Polars 2, in bench/requirements.txt.
  - pip:
      - pyarrow==27.0.0
      - polars==1.44.2
      - duckdb==2.0.1
      - deltalake==1.7.0
      - pyspark==4.1.2
      - jsonschema==4.25.1
      # Independent writers of workbooks
      - openpyxl==3.1.5
      - xlsxwriter==3.3.8
