pkg_check_modules(CJSON REQUIRED IMPORTED_TARGET libcjson)
pkg_check_modules(CRYPTO REQUIRED IMPORTED_TARGET libcrypto)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(model STATIC ${sources})
target_link_libraries(model PUBLIC gpu quant PkgConfig::CJSON Threads::Threads
                      PRIVATE PkgConfig::CRYPTO)
