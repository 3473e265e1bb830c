# The plug-in behind --device emulated: the real kernels and host code, on the CPU. Never installed.
enable_language(CXX)

set(kernels ${PROJECT_SOURCE_DIR}/gpu/kernels/plugin.cu)
set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
add_library(quantscope-emulated MODULE ${kernels} block.cpp fibre.cpp runtime.cpp)
set_target_properties(quantscope-emulated PROPERTIES PREFIX "" CXX_STANDARD 23 CXX_SCAN_FOR_MODULES OFF
    CXX_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# ThreadSanitizer's own call stack cannot follow a fibre, nor can a shadow stack.
target_compile_options(quantscope-emulated PRIVATE -O2 -ffp-contract=off -fno-strict-aliasing
    -fno-sanitize=thread -fcf-protection=none -Wall -Wextra -Wshadow)
add_dependencies(tests quantscope-emulated)
