pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/main.c)
add_library(tui STATIC ${sources})
target_link_libraries(tui PUBLIC model PkgConfig::NCURSES)
