pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/tui/(main|packaging/[^/]*)\\.c$")
add_library(tui STATIC ${sources})
target_link_libraries(tui PUBLIC model PkgConfig::NCURSES)

add_executable(quantscope main.c)
target_link_libraries(quantscope PRIVATE tui)

add_subdirectory(packaging)
