# The Java that Hive 3.1 and Spark 3.1 run on, for `./dev test --slow`.
name: cleave-java8
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=8.0.472
