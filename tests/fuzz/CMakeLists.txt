# The fuzzer takes only the folders up to the reader, and the Snappy encoder, since instrumenting
# the rest is slow.
# Other presets merely know the target, so that clang-tidy keeps it compiling.
set(columnar ${PROJECT_SOURCE_DIR}/src/write/columnar)
add_executable(fuzz EXCLUDE_FROM_ALL fuzz.cc snappy.cc ../cpp/read/outcome.cc ${columnar}/buffer.cc
                                     ${columnar}/snappy_kernel.cc)
target_include_directories(fuzz PRIVATE ../cpp)
foreach(folder core io types scan column repair formats templates read)
  target_link_libraries(fuzz PRIVATE cleave_${folder})
endforeach()
find_package(GTest REQUIRED)
target_link_libraries(fuzz PRIVATE cleave_dependencies GTest::gtest)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
