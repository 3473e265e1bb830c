# Code for sm_80 also runs on sm_86 and sm_89. The driver compiles the last one for newer cards.
set(QUANTSCOPE_CUDA_ARCHITECTURES "80-real;90-real;100-real;120" CACHE STRING "NVIDIA architectures")

include(CheckLanguage)
check_language(CUDA)
if(NOT CMAKE_CUDA_COMPILER)
    message(STATUS "CUDA plug-in: not built, since nvcc is not on the PATH or refuses the host "
                   "compiler (CUDAHOSTCXX names another)")
    return()
endif()

set(CMAKE_CUDA_ARCHITECTURES 80-real)
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 13)
    message(STATUS "CUDA plug-in: not built, since it needs nvcc 13 or later")
    return()
endif()
set(CMAKE_CUDA_ARCHITECTURES ${QUANTSCOPE_CUDA_ARCHITECTURES})
message(STATUS "CUDA plug-in: nvcc ${CMAKE_CUDA_COMPILER_VERSION}, for ${CMAKE_CUDA_ARCHITECTURES}")

# C++20 is the newest that nvcc takes, so the kernels keep to it.
add_library(quantscope-cuda MODULE kernels/plugin.cu)
set_target_properties(quantscope-cuda PROPERTIES PREFIX "" CUDA_STANDARD 20
    CUDA_RUNTIME_LIBRARY Static CUDA_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(quantscope-cuda PRIVATE --fmad=false --threads=0)
install(TARGETS quantscope-cuda LIBRARY DESTINATION lib/quantscope)
