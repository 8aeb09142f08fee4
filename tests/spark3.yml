# The newest Java that the Spark of spark3.txt supports.
name: cleave-spark3
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=17.0.18
