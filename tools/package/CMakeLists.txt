# What `cmake --install` installs.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sealant)
install(TARGETS sealant_client EXPORT sealant FILE_SET HEADERS
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT sealant NAMESPACE sealant:: FILE sealant-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(sealant-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sealant-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH prefix_from_pkgconfig /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(sealant.pc.in sealant.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sealant.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(SEALANT_CLIENT_ONLY)
  return()
endif()

install(TARGETS sealant sealantd)
add_custom_target(sealant_installed)
add_dependencies(sealant_installed sealant sealantd sealant_client)

# Installs what `sealant ARGUMENTS...` prints as FILE, in the data folder.
function(install_printed file)
  set(printed ${CMAKE_CURRENT_BINARY_DIR}/${file})
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
  list(JOIN ARGN " " arguments)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:sealant>\" ${arguments}
    OUTPUT_FILE \"${printed}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${printed} DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder})
endfunction()
install_printed(man/man1/sealant.1 manual)
install_printed(bash-completion/completions/sealant completion bash)
install_printed(zsh/vendor-completions/_sealant completion zsh)
install_printed(fish/vendor_completions.d/sealant.fish completion fish)

# The agent's page holds its --help, so that the settings are described once.
set(agent_page ${CMAKE_CURRENT_BINARY_DIR}/sealantd.8)
install(CODE "execute_process(COMMAND \"$<TARGET_FILE:sealantd>\" --help
    OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE \"-\" \"\\\\-\" help \"\${help}\")
  set(PROJECT_VERSION ${PROJECT_VERSION})
  configure_file(\"${CMAKE_CURRENT_SOURCE_DIR}/sealantd.8.in\" \"${agent_page}\" @ONLY)")
install(FILES ${agent_page} DESTINATION ${CMAKE_INSTALL_DATADIR}/man/man8)

set(root ${PROJECT_SOURCE_DIR})
set(examples ${CMAKE_INSTALL_DATADIR}/sealant)
install(FILES ${root}/systemd/sealantd.service ${root}/systemd/sealantd.socket
  DESTINATION lib/systemd/system)
install(FILES ${root}/systemd/sealant.sysusers DESTINATION lib/sysusers.d RENAME sealant.conf)
install(FILES ${root}/systemd/sealant.tmpfiles DESTINATION lib/tmpfiles.d RENAME sealant.conf)
install(FILES ${root}/systemd/sealant-hugepages.service ${root}/agent/sealantd.toml
  DESTINATION ${examples})
install(DIRECTORY ${root}/tools/monitoring ${root}/ipc/client/examples DESTINATION ${examples})
install(FILES ${root}/README.md ${root}/LICENSE-APACHE ${root}/LICENSE-MIT TYPE DOC)
install(DIRECTORY ${root}/docs TYPE DOC)
