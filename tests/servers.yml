# Real servers for the tests. They have their own environment because MySQL and Arrow need
# different versions of Abseil.
name: cleave-servers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - postgresql=18.3
  - mysql-server=9.6.0
  - mysql-client=9.6.0
  - consul=1.7.3
  - maven=3.9.12
  - seaweedfs=4.18
  - rclone=1.73.3
