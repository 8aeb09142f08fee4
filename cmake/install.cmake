# Installs the library and the command, and what `find_package(cleave)` needs unless this is a wheel.
include(CMakePackageConfigHelpers)

# The build folder is laid out like an installation. Otherwise CMake pads the search path with an
# empty entry, and the command would load libraries from the folder that it is run in.
set_target_properties(
  cleave cleave_command
  PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
             INSTALL_RPATH "$ORIGIN/../lib"
             INSTALL_RPATH_USE_LINK_PATH ON
             BUILD_WITH_INSTALL_RPATH ON)
if(SKBUILD)
  install(TARGETS cleave DESTINATION cleave/lib)
  install(TARGETS cleave_command DESTINATION cleave/bin)
  return()
endif()

target_include_directories(cleave INTERFACE $<INSTALL_INTERFACE:include>)
target_compile_features(cleave INTERFACE cxx_std_20)
target_link_libraries(cleave INTERFACE Arrow::arrow_shared)
# The MySQL client lies in a folder of its own, where a consumer's linker does not look.
cmake_path(GET MARIADB_LIBRARY PARENT_PATH mariadb_folder)
target_link_options(cleave INTERFACE $<INSTALL_INTERFACE:LINKER:-rpath-link=${mariadb_folder}>)
install(TARGETS cleave EXPORT cleave LIBRARY DESTINATION lib COMPONENT cpp)
install(TARGETS cleave_command RUNTIME DESTINATION bin COMPONENT cpp)
install(EXPORT cleave NAMESPACE cleave:: FILE cleaveTargets.cmake DESTINATION lib/cmake/cleave
        COMPONENT cpp)
write_basic_package_version_file(cleaveConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/cleaveConfig.cmake ${PROJECT_BINARY_DIR}/cleaveConfigVersion.cmake
        DESTINATION lib/cmake/cleave COMPONENT cpp)

# The installed headers include each other under cleave/, so that none takes a name like core/error.h.
function(cleave_install_header path folder)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(REPLACE "#include \"core/" "#include \"cleave/core/" text "${text}")
  cmake_path(GET path FILENAME name)
  file(CONFIGURE OUTPUT ${folder}/${name} CONTENT "${text}" @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${folder}/${name} DESTINATION ${folder} COMPONENT cpp)
endfunction()

cleave_install_header(include/cleave/cleave.h include/cleave)
foreach(name control dialect error options spellings summary)
  cleave_install_header(src/core/${name}.h include/cleave/core)
endforeach()
