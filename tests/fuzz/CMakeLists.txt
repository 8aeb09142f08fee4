# The fuzzer takes only the folders up to the reader, since instrumenting the others is slow.
# Other presets merely know the target, so that clang-tidy keeps it compiling.
add_executable(fuzz EXCLUDE_FROM_ALL fuzz.cc ../cpp/read/outcome.cc)
target_include_directories(fuzz PRIVATE ../cpp)
foreach(folder core io scan column repair sniff read)
  target_link_libraries(fuzz PRIVATE cleave_${folder})
endforeach()
find_package(GTest REQUIRED)
target_link_libraries(fuzz PRIVATE cleave_dependencies GTest::gtest)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
