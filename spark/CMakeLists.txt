# Puts the connector's jar and its JNI library in lib/ of the Python package.
# pip may be building for another Python than the environment's, which has pyspark.
find_program(SPARK_PYTHON python3 HINTS $ENV{CONDA_PREFIX}/bin REQUIRED)
find_package(Java 17 COMPONENTS Development)
find_path(JNI_HEADERS jni.h HINTS ENV JAVA_HOME PATH_SUFFIXES include)
# -E sees past the isolation that pip builds in.
execute_process(
  COMMAND ${SPARK_PYTHON} -E -c
          "import importlib.util as u; print(u.find_spec('pyspark').submodule_search_locations[0])"
  OUTPUT_VARIABLE pyspark OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT (Java_FOUND AND JNI_HEADERS AND pyspark))
  message(FATAL_ERROR "The Spark connector needs a JDK at JAVA_HOME, and pyspark. "
                      "To build without it, set CLEAVE_SPARK=OFF.")
endif()
set(folder ${PROJECT_BINARY_DIR}/python/cleave/lib)

file(GLOB sources CONFIGURE_DEPENDS native/*.cc)
add_library(cleave_spark MODULE ${sources})
target_include_directories(cleave_spark PRIVATE . ${PROJECT_SOURCE_DIR}/include)
target_include_directories(cleave_spark SYSTEM PRIVATE ${JNI_HEADERS} ${JNI_HEADERS}/linux)
target_link_libraries(cleave_spark PRIVATE cleave cleave_dependencies)
set_target_properties(cleave_spark PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder}
                                              INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON)
# On an executor, every library lies in one folder.
set_target_properties(cleave cleave_spark PROPERTIES BUILD_RPATH $ORIGIN)
cleave_unity_build(cleave_spark)

file(GLOB classes CONFIGURE_DEPENDS java/cleave/spark/*.java)
add_custom_command(
  OUTPUT ${folder}/cleave-spark.jar
  COMMAND ${CMAKE_COMMAND} -E rm -rf classes
  COMMAND ${Java_JAVAC_EXECUTABLE} -J-XX:TieredStopAtLevel=1 --release 11 -proc:none
          -Xlint:all,-path,-classfile,-serial,-deprecation -Werror -cp "${pyspark}/jars/*" -d classes
          ${classes}
  COMMAND ${Java_JAR_EXECUTABLE} cf ${folder}/cleave-spark.jar -C classes . -C
          ${CMAKE_CURRENT_SOURCE_DIR}/java META-INF
  DEPENDS ${classes}
  VERBATIM)
add_custom_target(cleave_spark_jar ALL DEPENDS ${folder}/cleave-spark.jar)

if(SKBUILD)
  install(TARGETS cleave_spark DESTINATION cleave/lib)
  install(FILES ${folder}/cleave-spark.jar DESTINATION cleave/lib)
endif()
