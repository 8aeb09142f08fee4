# The Python that is too old for the stable ABI that nanobind needs. `./dev wheel` takes its headers.
name: cleave-python311
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11.17
