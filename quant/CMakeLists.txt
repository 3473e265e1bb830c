file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(quant STATIC ${sources})
target_link_libraries(quant PUBLIC m)
set_target_properties(quant PROPERTIES POSITION_INDEPENDENT_CODE ON)

# The kernels in vector/ are written once and compiled for each instruction set.
file(GLOB kernels CONFIGURE_DEPENDS vector/*.c)
function(add_instruction_set name lanes)
    add_library(quant_${name} OBJECT ${kernels})
    target_compile_definitions(quant_${name} PRIVATE INSTRUCTION_SET=${name} LANES=${lanes})
    target_compile_options(quant_${name} PRIVATE -fPIC $<$<CONFIG:Release>:-O3> ${ARGN})
    target_sources(quant PRIVATE $<TARGET_OBJECTS:quant_${name}>)
endfunction()

# Inlined and unrolled for every GGUF type, this takes minutes to compile with a sanitizer.
if(QUANTSCOPE_SANITIZE)
    set_source_files_properties(vector/super_block_unpack.c PROPERTIES
        COMPILE_OPTIONS -O0)
endif()

add_instruction_set(portable 4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    add_instruction_set(avx2 8 -march=x86-64-v3)
    add_instruction_set(avx512 16 -march=x86-64-v4 -mprefer-vector-width=512)
endif()
