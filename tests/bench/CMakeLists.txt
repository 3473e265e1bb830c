# The small programs that `run` drives: each tools/NAME.c becomes bench/NAME.
file(GLOB tools CONFIGURE_DEPENDS tools/*.c)
foreach(tool ${tools})
    get_filename_component(name ${tool} NAME_WE)
    add_executable(bench_${name} ${tool})
    target_link_libraries(bench_${name} PRIVATE model ${CMAKE_DL_LIBS})
    set_target_properties(bench_${name} PROPERTIES
        OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
endforeach()
