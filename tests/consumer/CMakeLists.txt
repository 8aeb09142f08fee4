# A project of its own, which tests/python/test_project.py builds against an installed cleave.
cmake_minimum_required(VERSION 3.29)
project(consumer LANGUAGES CXX)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(cleave 0.1 REQUIRED)
add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE cleave::cleave)
