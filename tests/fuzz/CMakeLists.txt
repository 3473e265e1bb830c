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
    # clang spends minutes on sanitizing this file. Its vector copies keep ASan; `./dev test
    # --sanitize` checks all of them in full.
    set(portable $<STREQUAL:$<TARGET_PROPERTY:NAME>,quant_portable>)
    set_source_files_properties(${PROJECT_SOURCE_DIR}/quant/vector/super_block.c
        DIRECTORY ${PROJECT_SOURCE_DIR}/quant PROPERTIES
        COMPILE_OPTIONS "-fno-sanitize=undefined;$<${portable}:-fno-sanitize=all>;$<${portable}:-g0>")
else()
    add_library(fuzzer OBJECT EXCLUDE_FROM_ALL fuzzer.c) # so that it is linted
    target_link_libraries(fuzzer PRIVATE fuzz_harness)
endif()
