# Says what is missing when pip builds outside the environment, before CMake misses a compiler.
set(missing)
foreach(package clangxx libarrow libduckdb nanobind patchelf)
  file(GLOB record $ENV{CONDA_PREFIX}/conda-meta/${package}-[0-9]*.json)
  if(NOT record)
    list(APPEND missing ${package})
  endif()
endforeach()
if(missing)
  list(JOIN missing ", " missing)
  message(
    FATAL_ERROR
      "cleave is built with the compiler and libraries that its environment.yml lists, and no "
      "active conda environment has them (missing: ${missing}). In a clone, either run\n"
      "  ./dev wheel && pip install dist/*.whl\n"
      "or make that environment, and repeat this command in it:\n"
      "  micromamba create -f environment.yml && micromamba activate cleave\n")
endif()
