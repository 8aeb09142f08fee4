# Puts an importable package in python/ under the build folder.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
             OPTIONAL_COMPONENTS Development.SABIModule)
file(GLOB environment_nanobind $ENV{CONDA_PREFIX}/lib/python3.??/site-packages/nanobind/cmake)
find_package(nanobind CONFIG REQUIRED HINTS ${environment_nanobind} ${Python_SITELIB}/nanobind/cmake)
set(package ${CMAKE_CURRENT_BINARY_DIR}/cleave)
file(GLOB sources CONFIGURE_DEPENDS native/*.cc)

function(cleave_add_module target)
  # The domain keeps our exceptions from other nanobind modules, which have another C++ runtime.
  nanobind_add_module(${target} ${ARGN} NB_SUPPRESS_WARNINGS NB_DOMAIN cleave ${sources})
  target_include_directories(${target} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${target} PRIVATE cleave cleave_dependencies)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
  cleave_unity_build(${target})
  if(SKBUILD)
    install(TARGETS ${target} DESTINATION cleave)
  endif()
endfunction()

cleave_add_module(_native STABLE_ABI)
if(NOT SKBUILD)  # Python prefers this name, so no module left by an earlier build can hide it.
  set_target_properties(_native PROPERTIES SUFFIX ${NB_SUFFIX})
endif()

# The stable ABI serves 3.12 and later. Python 3.11 finds a module of its own beside that one.
if(CLEAVE_PYTHON311)
  cleave_add_module(_native311)
  set_target_properties(_native311 PROPERTIES SUFFIX .cpython-311-x86_64-linux-gnu.so)
  target_compile_options(nanobind-static PUBLIC -I${CLEAVE_PYTHON311}/include/python3.11)
endif()

file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cleave cleave/*.py*
     cleave/py.typed)
file(MAKE_DIRECTORY ${package})
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/bin SYMBOLIC)
foreach(module ${modules})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/cleave/${module} ${package}/${module} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/sitecustomize.py ${package}/../sitecustomize.py SYMBOLIC)
