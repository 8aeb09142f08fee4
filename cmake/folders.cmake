# Compiles the sources of TARGET several at a time, since parsing headers is most of the cost.
# Files named *_kernel.cc include themselves once per instruction set and must stand alone.
function(cleave_unity_build target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 8
                                             UNITY_BUILD_RELOCATABLE ON)
  get_target_property(kernels ${target} SOURCES)
  list(FILTER kernels INCLUDE REGEX "_kernel\\.cc$")
  set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()

# Adds every source under src/FOLDER to the library.
function(cleave_add_folder folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cc)
  if(sources)
    add_library(cleave_${folder} OBJECT ${sources})
    target_link_libraries(cleave_${folder} PRIVATE cleave_dependencies)
    cleave_unity_build(cleave_${folder})
    target_sources(cleave PRIVATE $<TARGET_OBJECTS:cleave_${folder}>)
  endif()
endfunction()
