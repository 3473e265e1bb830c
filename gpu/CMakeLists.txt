file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(gpu STATIC ${sources})
target_link_libraries(gpu PUBLIC quant Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
