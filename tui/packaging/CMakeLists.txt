include(GNUInstallDirs)

# The program looks for its plug-ins in ../lib/quantscope, so the tree can be moved.
install(TARGETS quantscope RUNTIME DESTINATION bin)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})

# The generator runs during the build, so a build for another processor goes without these.
if(NOT CMAKE_CROSSCOMPILING)
    add_executable(generate generate.c manual.c completions.c ../commands/usage/grammar.c
                   ${PROJECT_SOURCE_DIR}/model/support/memory.c)
    target_link_libraries(generate PRIVATE quant)
    set_target_properties(generate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

    set(files quantscope.1 quantscope _quantscope quantscope.fish)
    set(folders man/man1 bash-completion/completions zsh/site-functions fish/vendor_completions.d)
    foreach(file folder IN ZIP_LISTS files folders)
        add_custom_command(OUTPUT ${file} COMMAND generate ${file} > ${file} DEPENDS generate)
        install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file}
                DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
        list(APPEND generated ${CMAKE_CURRENT_BINARY_DIR}/${file})
    endforeach()
    # Under /usr, Debian's zsh looks only here.
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_quantscope
            DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)
    add_custom_target(manual DEPENDS ${generated})
    add_dependencies(quantscope manual)
endif()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The quantscope authors")
set(CPACK_PACKAGE_DESCRIPTION "Browses a checkpoint down to its bits, finds why a shard fails to load,
and measures quantisation error.")
set(CPACK_PACKAGE_FILE_NAME quantscope-${PROJECT_VERSION}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The HIP plug-in links to ROCm, which no one without an AMD card should have to install.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_NAME quantscope)
set(CPACK_DEBIAN_UNSPECIFIED_PACKAGE_SUGGESTS quantscope-hip)
set(CPACK_DEBIAN_HIP_PACKAGE_DEPENDS "quantscope (= ${PROJECT_VERSION})")
set(CPACK_COMPONENT_HIP_DESCRIPTION "This package lets quantscope use AMD GPUs.")
include(CPack)
