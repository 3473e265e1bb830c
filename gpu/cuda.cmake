# Code for sm_80 also runs on sm_86 and sm_89. The driver compiles the last one for newer cards.
set(QUANTSCOPE_CUDA_ARCHITECTURES "" CACHE STRING
    "NVIDIA architectures, such as 90; by default 80, 90, 100 and 120, as far as nvcc knows them")

find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_PATH PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(NOT CMAKE_CUDA_COMPILER)
    message(STATUS "CUDA plug-in: not built, since nvcc was not found")
    return()
endif()

set(CMAKE_CUDA_ARCHITECTURES 80-real)
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 11.8)
    message(STATUS "CUDA plug-in: not built, since it needs nvcc 11.8 or later")
    return()
elseif(QUANTSCOPE_CUDA_ARCHITECTURES)
    set(CMAKE_CUDA_ARCHITECTURES ${QUANTSCOPE_CUDA_ARCHITECTURES})
elseif(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.8)
    list(APPEND CMAKE_CUDA_ARCHITECTURES 90)
else()
    list(APPEND CMAKE_CUDA_ARCHITECTURES 90-real 100-real 120)
endif()
message(STATUS "CUDA plug-in: nvcc ${CMAKE_CUDA_COMPILER_VERSION}, for ${CMAKE_CUDA_ARCHITECTURES}")

add_library(quantscope-cuda MODULE kernels/plugin.cu)
set_target_properties(quantscope-cuda PROPERTIES PREFIX "" CUDA_STANDARD 17
    CUDA_RUNTIME_LIBRARY Static CUDA_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_options(quantscope-cuda PRIVATE --fmad=false --threads=0
    $<$<BOOL:${QUANTSCOPE_WERROR}>:--Werror=all-warnings>)
install(TARGETS quantscope-cuda LIBRARY DESTINATION lib/quantscope)
