# Puts an importable package in python/ under the build folder.
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED HINTS ${Python_SITELIB}/nanobind/cmake)
set(package ${CMAKE_CURRENT_BINARY_DIR}/cleave)

file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS ${sources})
target_include_directories(_native PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(_native PRIVATE cleave cleave_dependencies)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package}
                                         INSTALL_RPATH "$ORIGIN/lib" INSTALL_RPATH_USE_LINK_PATH ON)
cleave_unity_build(_native)
if(SKBUILD)
  install(TARGETS _native DESTINATION cleave)
endif()

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cleave cleave/*.py*
     cleave/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/cleave/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/sitecustomize.py ${package}/../sitecustomize.py SYMBOLIC)
