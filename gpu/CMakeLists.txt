file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(gpu STATIC ${sources})
target_link_libraries(gpu PUBLIC quant Threads::Threads PRIVATE ${CMAKE_DL_LIBS})

option(QUANTSCOPE_GPU "Build a plug-in for each GPU toolkit that is installed" ON)
if(QUANTSCOPE_GPU AND NOT QUANTSCOPE_SANITIZE)
    include(cuda.cmake)
    include(hip.cmake)
endif()
