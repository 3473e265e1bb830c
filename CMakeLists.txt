cmake_minimum_required(VERSION 4.4)
project(quantscope VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A terminal inspector for quantised model checkpoints")

if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 16)
    message(FATAL_ERROR "quantscope needs GCC 16, and this is ${CMAKE_C_COMPILER_VERSION}")
endif()

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(QUANTSCOPE_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 QUANTSCOPE_VERSION="${PROJECT_VERSION}")

# Decoded values equal the producer's bit for bit, so no multiply and add may fuse unasked.
set(c_options -ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wconversion -Wvla -Wundef
    -Wmissing-prototypes -Wimplicit-fallthrough -Wcast-qual -Wwrite-strings -Wformat-security)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${c_options}>")

if(QUANTSCOPE_SANITIZE)
    add_compile_options(-g -fsanitize=${QUANTSCOPE_SANITIZE} -fno-sanitize-recover=all)
    add_link_options(-fsanitize=${QUANTSCOPE_SANITIZE})
endif()

enable_testing()
foreach(folder quant gpu model tui tests)
    add_subdirectory(${folder})
endforeach()
