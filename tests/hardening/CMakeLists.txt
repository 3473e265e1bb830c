# The real program, linked so that a chosen allocation or read goes wrong.
add_executable(quantscope-faulty EXCLUDE_FROM_ALL faults.c ${PROJECT_SOURCE_DIR}/tui/main.c)
target_link_libraries(quantscope-faulty PRIVATE tui)
foreach(function malloc calloc aligned_alloc reallocarray vasprintf open_memstream scandir64
                 pthread_create pread64)
    target_link_options(quantscope-faulty PRIVATE LINKER:--wrap=${function})
endforeach()
add_dependencies(test_faults quantscope-faulty)
