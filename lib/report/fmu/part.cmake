# FMUs need minizip, and the standard's headers. Those are built into the command if this build's Python has FMPy, as it
# does under pip. Else `export` asks python3 for them.
execute_process(COMMAND "${Python_EXECUTABLE}" -c "import importlib.util as u; print(*u.find_spec('fmpy').submodule_search_locations)"
                OUTPUT_VARIABLE fmpy OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(CDAE_FMI_HEADERS fmi3Functions.h HINTS ${fmpy} PATH_SUFFIXES c-code NO_CMAKE_FIND_ROOT_PATH
          DOC "The folder with the headers of FMI 2 and FMI 3")
find_path(CDAE_minizip_HEADERS minizip/zip.h)
find_library(CDAE_minizip_LIBRARY minizip)

file(GLOB fmu_assets CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/assets/*.in")
if(EXISTS "${CDAE_FMI_HEADERS}/fmi2Functions.h")
  foreach(header 2Functions 2FunctionTypes 2TypesPlatform 3Functions 3FunctionTypes 3PlatformTypes)
    list(APPEND fmu_assets "${CDAE_FMI_HEADERS}/fmi${header}.h")
  endforeach()
endif()
cdae_embed(cdae_commands fmu_assets ${fmu_assets})

if(CDAE_minizip_HEADERS AND CDAE_minizip_LIBRARY)
  target_include_directories(cdae_commands SYSTEM PRIVATE "${CDAE_minizip_HEADERS}")
  target_link_libraries(cdae_commands PRIVATE "${CDAE_minizip_LIBRARY}")
  set_source_files_properties("${CMAKE_CURRENT_LIST_DIR}/archive.c" PROPERTIES COMPILE_DEFINITIONS CDAE_MINIZIP)
else()
  message(STATUS "No minizip, so no FMUs. On Debian: apt-get install libminizip-dev")
endif()
