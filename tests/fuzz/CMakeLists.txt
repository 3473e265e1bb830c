file(GLOB harness CONFIGURE_DEPENDS harness/*.c)
add_library(fuzz_harness STATIC EXCLUDE_FROM_ALL ${harness} ../support/testing.c)
target_link_libraries(fuzz_harness PUBLIC model PkgConfig::CMOCKA)
target_link_libraries(test_corpus PRIVATE fuzz_harness)
target_compile_definitions(test_corpus PRIVATE CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")

# One program, which takes its target from the environment.
if(QUANTSCOPE_SANITIZE MATCHES fuzzer)
    add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.c)
    target_link_libraries(fuzzer PRIVATE fuzz_harness)
    target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
    # An empty list ends at NULL + 0, which every compiler allows and only clang's UBSan reports.
    target_compile_options(model PRIVATE -fno-sanitize=pointer-overflow)
    # The kernels stay sanitized, but tracing their comparisons would take most of the time.
    foreach(kernels quant quant_portable quant_avx2 quant_avx512)
        if(TARGET ${kernels})
            target_compile_options(${kernels} PRIVATE -fno-sanitize=fuzzer-no-link -O1)
        endif()
    endforeach()
else()
    add_library(fuzzer OBJECT EXCLUDE_FROM_ALL fuzzer.c) # so that it is linted
    target_link_libraries(fuzzer PRIVATE fuzz_harness)
endif()
