# Every library that cleave links, behind one target.
list(APPEND CMAKE_PREFIX_PATH $ENV{CONDA_PREFIX})  # Ahead of the system's, also under pip.
find_package(Threads REQUIRED)
find_package(Arrow REQUIRED)
find_package(Parquet REQUIRED)
find_package(hwy REQUIRED)
find_package(simdutf REQUIRED)
find_package(simdjson REQUIRED)
find_package(fmt REQUIRED)
find_package(re2 REQUIRED)
find_package(CURL REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(EXPAT REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ICU REQUIRED COMPONENTS uc)
find_library(ISAL_LIBRARY isal REQUIRED)
find_library(ORC_LIBRARY orc REQUIRED)
find_library(THRIFT_LIBRARY thrift REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_library(MARIADB_LIBRARY mariadb PATH_SUFFIXES mariadb REQUIRED)
find_library(ICONV_LIBRARY iconv REQUIRED)
find_library(KRB5_LIBRARY krb5 REQUIRED)
find_library(GSSAPI_LIBRARY gssapi_krb5 REQUIRED)
foreach(name aws-cpp-sdk-sts aws-cpp-sdk-core aws-crt-cpp aws-c-sdkutils aws-c-common)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  list(APPEND AWS_LIBRARIES ${${name}_LIBRARY})
endforeach()

add_library(cleave_dependencies INTERFACE)
target_include_directories(cleave_dependencies INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(cleave_dependencies INTERFACE CLEAVE_VERSION="${PROJECT_VERSION}")
target_link_libraries(
  cleave_dependencies
  INTERFACE Threads::Threads
            Arrow::arrow_shared
            Parquet::parquet_shared
            hwy::hwy
            simdutf::simdutf
            simdjson::simdjson
            fmt::fmt
            re2::re2
            CURL::libcurl
            yaml-cpp::yaml-cpp
            EXPAT::EXPAT
            OpenSSL::Crypto
            ICU::uc
            ${CMAKE_DL_LIBS}
            ${ISAL_LIBRARY}
            ${ORC_LIBRARY}
            ${THRIFT_LIBRARY}
            ${PCRE2_LIBRARY}
            ${ICONV_LIBRARY}
            ${KRB5_LIBRARY}
            ${GSSAPI_LIBRARY}
            ${MARIADB_LIBRARY}
            ${AWS_LIBRARIES})
# Kernels are built for AVX-512 (Ice Lake, Zen 4 and later), AVX2, SSE4 and NEON, and for the
# baseline. Each further target would add build time for CPUs that one of these already serves.
target_compile_definitions(
  cleave_dependencies
  INTERFACE
    "HWY_DISABLED_TARGETS=(HWY_AVX10_2|HWY_AVX3_SPR|HWY_AVX3_ZEN4|HWY_AVX3|HWY_SSSE3|HWY_ALL_SVE|HWY_NEON_BF16)"
)
