# What `cmake --install` and CPack give. No installed file names the prefix, so the whole tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME cdae)

# A dependency outside the system's folders, such as a SUNDIALS from conda, is found again by its path.
set_target_properties(cdae cdae_shared PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS cdae_shared cdae_static EXPORT cdae INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(TARGETS cdae)
if(TARGET cdae-mpi) # a package of its own, so that nobody else needs MPI
  set_target_properties(cdae-mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS cdae-mpi COMPONENT mpi)
endif()
install(DIRECTORY "${PROJECT_SOURCE_DIR}/include/cdae" TYPE INCLUDE)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/models" "${PROJECT_SOURCE_DIR}/parts" DESTINATION "${CMAKE_INSTALL_DATADIR}/cdae")
add_custom_target(
  cdae_docs ALL
  COMMAND "${CMAKE_COMMAND}" "-DFROM=${PROJECT_SOURCE_DIR}/docs" "-DTO=${CMAKE_CURRENT_BINARY_DIR}/docs" -P
          "${CMAKE_CURRENT_LIST_DIR}/install_docs.cmake"
  VERBATIM)
install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/docs/" TYPE DOC)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/examples" TYPE DOC FILES_MATCHING PATTERN "*.c" PATTERN "*.cdae" PATTERN "*.urdf")
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" TYPE DOC)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/cdae")
install(EXPORT cdae NAMESPACE cdae:: FILE cdaeConfig.cmake DESTINATION "${package_folder}")
write_basic_package_version_file(cdaeConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/cdaeConfigVersion.cmake" DESTINATION "${package_folder}")

set(private_libraries "")
foreach(library IN LISTS CDAE_STATIC_DEPENDENCIES)
  get_filename_component(folder "${library}" DIRECTORY)
  if(folder AND NOT folder IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    string(APPEND private_libraries " -L${folder}")
  endif()
  string(REGEX REPLACE "^.*/lib([^/.]+)\\.[^/]*$" "\\1" library "${library}")
  string(REGEX REPLACE "^([^-])(.*)" "-l\\1\\2" library "${library}")
  string(APPEND private_libraries " ${library}")
endforeach()
file(RELATIVE_PATH to_headers "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH to_data "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_DATADIR}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/cdae.pc.in" cdae.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/cdae.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

# The man page and the completion are written from the commands' own tables of flags, so they cannot fall behind.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_executable(cdae_manual cli/manual/main.c)
  target_link_libraries(cdae_manual PRIVATE cdae_commands)
  foreach(page cdae.1 cdae.bash)
    add_custom_command(
      OUTPUT ${page}
      COMMAND cdae_manual "${CMAKE_CURRENT_LIST_DIR}/${page}.in" ${page}
      DEPENDS cdae_manual "${CMAKE_CURRENT_LIST_DIR}/${page}.in"
      VERBATIM)
  endforeach()
  add_custom_target(cdae_pages ALL DEPENDS cdae.1 cdae.bash)
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/cdae.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
  install(FILES "${CMAKE_CURRENT_BINARY_DIR}/cdae.bash" RENAME cdae
          DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
endif()

if(CDAE_IS_TOP)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "libcdae" CACHE STRING "The maintainer that a package names")
  set(CPACK_DEB_COMPONENT_INSTALL ON)
  set(CPACK_DEBIAN_CDAE_PACKAGE_NAME cdae)
  set(CPACK_DEBIAN_CDAE_DESCRIPTION "The cdae command, and libcdae with its header.")
  set(CPACK_DEBIAN_MPI_DESCRIPTION "The cdae-mpi command, which spreads a sweep over machines.")
  set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "gcc | c-compiler, libassimp5, coinor-libipopt1v5") # for the native engine, meshes and optimize
  set(CPACK_DEBIAN_CDAE_PACKAGE_SUGGESTS "gfortran, libsundials-dev, liblapacke-dev, libsuitesparse-dev, libutf8proc-dev, libexpat1-dev") # to link libcdae.a
  include(CPack)
endif()
