# CMake's own support for HIP fails on Debian's paths, and the plug-in is one command anyway.
set(QUANTSCOPE_HIP_ARCHITECTURES "gfx90a;gfx942;gfx1100;gfx1201" CACHE STRING "AMD architectures")

set(rocm $ENV{ROCM_PATH} /opt/rocm)
find_program(QUANTSCOPE_HIP_COMPILER NAMES amdclang++ clang++-22
    HINTS ${rocm} PATH_SUFFIXES bin llvm/bin)
find_path(QUANTSCOPE_HIP_HEADERS hip/hip_runtime.h HINTS ${rocm} PATH_SUFFIXES include)
find_library(QUANTSCOPE_HIP_RUNTIME amdhip64 HINTS ${rocm} PATH_SUFFIXES lib)
if(NOT (QUANTSCOPE_HIP_COMPILER AND QUANTSCOPE_HIP_HEADERS AND QUANTSCOPE_HIP_RUNTIME))
    message(STATUS "HIP plug-in: not built, since ROCm was not found (./dev hip installs a compiler)")
    return()
endif()
message(STATUS "HIP plug-in: ${QUANTSCOPE_HIP_COMPILER}, for ${QUANTSCOPE_HIP_ARCHITECTURES}")

cmake_path(GET QUANTSCOPE_HIP_HEADERS PARENT_PATH rocm_root)
cmake_path(GET QUANTSCOPE_HIP_RUNTIME PARENT_PATH runtime_folder)
list(JOIN QUANTSCOPE_HIP_ARCHITECTURES "," architectures)

set(plugin ${PROJECT_BINARY_DIR}/quantscope-hip.so)
file(GLOB headers CONFIGURE_DEPENDS *.h kernels/*.cuh ${PROJECT_SOURCE_DIR}/quant/*.h)
add_custom_command(OUTPUT ${plugin} DEPENDS kernels/plugin.cu ${headers} VERBATIM
    COMMENT "Building the HIP plug-in"
    COMMAND ${QUANTSCOPE_HIP_COMPILER} -std=c++20 -O3 -ffp-contract=off -fvisibility=hidden -fPIC
        -Wall $<$<BOOL:${CMAKE_COMPILE_WARNING_AS_ERROR}>:-Werror> -Wno-unused-function -I${PROJECT_SOURCE_DIR}
        --rocm-path=${rocm_root} -nogpulib --offload-arch=${architectures}
        -shared -o ${plugin} -x hip ${CMAKE_CURRENT_SOURCE_DIR}/kernels/plugin.cu
        -L${runtime_folder} -Wl,-rpath,${runtime_folder} -lamdhip64
    COMMAND_EXPAND_LISTS)
add_custom_target(quantscope-hip ALL DEPENDS ${plugin})
install(FILES ${plugin} DESTINATION lib/quantscope COMPONENT hip)
