# The last step of a build by pip: the package gets its own copy of every library.
install(PROGRAMS python/wheel/cleave DESTINATION ${SKBUILD_SCRIPTS_DIR})
install(
  CODE "execute_process(
          COMMAND [[$ENV{CONDA_PREFIX}/bin/python]] -E -B [[${PROJECT_SOURCE_DIR}/python/wheel/bundle.py]]
                  [[$ENV{CONDA_PREFIX}]] \"\${CMAKE_INSTALL_PREFIX}/cleave\"
                  [[${SKBUILD_METADATA_DIR}/licenses/bundled]]
          COMMAND_ERROR_IS_FATAL ANY)")
