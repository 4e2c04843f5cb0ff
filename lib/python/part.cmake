# The module cdae._native, which pip builds by pyproject.toml. It keeps to the stable ABI, so one wheel serves every Python
# from 3.11 on.
if(CDAE_PYTHON_MODULE)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
  file(GLOB native_sources CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.c")
  add_library(cdae_python MODULE ${native_sources})
  target_compile_definitions(cdae_python PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
  target_link_libraries(cdae_python PRIVATE Python::Module cdae_commands)
  target_link_options(cdae_python PRIVATE -Wl,--exclude-libs,ALL) # so that a libcdae in the same process stays apart
  set_target_properties(cdae_python PROPERTIES PREFIX "" OUTPUT_NAME _native.abi3 INSTALL_RPATH_USE_LINK_PATH ON)
endif()
if(SKBUILD)
  set_target_properties(cdae PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS cdae_python DESTINATION cdae)
  install(TARGETS cdae DESTINATION "${SKBUILD_SCRIPTS_DIR}")
endif()
