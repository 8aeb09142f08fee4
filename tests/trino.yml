# Trino, for `./dev test --trino`.
name: cleave-trino
channels:
  - conda-forge
  - nodefaults
dependencies:
  - trino-server=434
