cmake_minimum_required(VERSION 3.29)
if(SKBUILD)
  include(cmake/environment.cmake)
endif()
project(cleave VERSION 0.1.0 LANGUAGES CXX)

option(CLEAVE_PYTHON "Build the Python package" ON)
option(CLEAVE_SPARK "Add the Spark connector to the Python package; needs a JDK and pyspark" ON)
option(CLEAVE_TESTS "Define the C++ tests (target `tests`)" OFF)
set(CLEAVE_PYTHON311 "" CACHE PATH "The prefix of a Python 3.11, to add a module for it")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    -fno-semantic-interposition)
# Start-up is mostly the loader searching libraries in order, so keep the unused ones at the back.
add_link_options(LINKER:--as-needed)

include(cmake/dependencies.cmake)
include(cmake/folders.cmake)

# Data flows one way: a folder includes only those before it.
add_library(cleave SHARED)
foreach(folder core io types scan column repair formats templates read write table api sql report
                upkeep contract incidents)
  cleave_add_folder(${folder})
endforeach()
target_link_libraries(cleave PRIVATE cleave_dependencies)
target_link_options(cleave PRIVATE LINKER:-Bsymbolic-functions)
target_include_directories(cleave_api PRIVATE include)
target_include_directories(cleave_sql PRIVATE include)
target_include_directories(cleave_incidents PRIVATE include)
add_subdirectory(src/cli)
include(cmake/install.cmake)

if(CLEAVE_PYTHON)
  add_subdirectory(python)
  if(CLEAVE_SPARK)
    add_subdirectory(spark)
  endif()
endif()

if(SKBUILD)
  include(cmake/wheel.cmake)
endif()

if(CLEAVE_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/fuzz)
endif()
