cmake_minimum_required(VERSION 3.22)
project(quantscope VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A terminal inspector for quantised model checkpoints")

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(QUANTSCOPE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(QUANTSCOPE_WERROR "Treat compiler warnings as errors" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 QUANTSCOPE_VERSION="${PROJECT_VERSION}")

# Decoded values equal the producer's bit for bit, so no multiply and add may fuse unasked.
set(c_options -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wconversion -Wvla -Wundef
    -Wstrict-prototypes -Wmissing-prototypes -Wcast-qual -Wwrite-strings -Wformat-security)
if(QUANTSCOPE_WERROR)
    list(APPEND c_options -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_options}>")

if(QUANTSCOPE_SANITIZE)
    add_compile_options(-g -fsanitize=${QUANTSCOPE_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${QUANTSCOPE_SANITIZE})
endif()

enable_testing()
foreach(folder quant gpu model tui tests)
    add_subdirectory(${folder})
endforeach()
