pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(NOT CMOCKA_FOUND)
    message(STATUS "cmocka was not found: the tests will not be built")
    return()
endif()

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC EXCLUDE_FROM_ALL ${support})
target_link_libraries(test_support PUBLIC tui PkgConfig::CMOCKA)
target_compile_definitions(test_support PUBLIC
    FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures" PROGRAM="${PROJECT_BINARY_DIR}/quantscope")

# Each test_NAME.c is a program; `cmake --build build --target tests` builds them all.
add_custom_target(tests)
file(GLOB_RECURSE suites CONFIGURE_DEPENDS test_*.c)
foreach(suite ${suites})
    get_filename_component(name ${suite} NAME_WE)
    add_executable(${name} EXCLUDE_FROM_ALL ${suite})
    target_link_libraries(${name} PRIVATE test_support)
    set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(tests ${name})
    add_test(NAME ${name} COMMAND ${name})
    set_tests_properties(${name} PROPERTIES TIMEOUT 900)
endforeach()

foreach(folder emulator bench fuzz hardening)
    add_subdirectory(${folder})
endforeach()
