# Sets CDAE_DEPENDENCIES and CDAE_DEPENDENCY_HEADERS.
# The libraries are found one by one: SUNDIALS' own package file needs OpenMP, and Debian's SuiteSparse has none.
set(CDAE_DEPENDENCIES "")
set(CDAE_DEPENDENCY_HEADERS "")

macro(cdae_need library header package)
  find_path(CDAE_${library}_HEADERS ${header} PATH_SUFFIXES suitesparse)
  find_library(CDAE_${library}_LIBRARY ${library})
  if(NOT CDAE_${library}_HEADERS OR NOT CDAE_${library}_LIBRARY)
    message(FATAL_ERROR "libcdae needs ${library}. On Debian: apt-get install ${package}")
  endif()
  list(APPEND CDAE_DEPENDENCY_HEADERS "${CDAE_${library}_HEADERS}")
  list(APPEND CDAE_DEPENDENCIES "${CDAE_${library}_LIBRARY}")
endmacro()

cdae_need(sundials_ida ida/ida.h libsundials-dev)
if(EXISTS "${CDAE_sundials_ida_HEADERS}/sundials/sundials_core.h") # SUNDIALS 7
  cdae_need(sundials_core sundials/sundials_core.h libsundials-dev)
endif()
cdae_need(lapacke lapacke.h liblapacke-dev)
get_filename_component(lapacke_folder "${CDAE_lapacke_LIBRARY}" DIRECTORY)
find_library(CDAE_LAPACKE_ARCHIVE liblapacke.a PATHS "${lapacke_folder}" NO_DEFAULT_PATH)
find_library(CDAE_LAPACK_LIBRARY lapack PATHS "${lapacke_folder}" NO_DEFAULT_PATH)
if(CDAE_LAPACKE_ARCHIVE AND CDAE_LAPACK_LIBRARY) # it may have been built for static programs alone
  include(CheckCSourceCompiles)
  include(CMakePushCheckState)
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_INCLUDES "${CDAE_lapacke_HEADERS}")
  set(CMAKE_REQUIRED_LIBRARIES "${CDAE_LAPACKE_ARCHIVE}" "${CDAE_LAPACK_LIBRARY}" m)
  check_c_source_compiles("#include <lapacke.h>\nint main(void) { return LAPACKE_dgetrf_work(0, 0, 0, 0, 0, 0); }"
                          CDAE_LAPACKE_ARCHIVE_LINKS)
  cmake_pop_check_state()
endif()
cdae_need(klu klu.h libsuitesparse-dev)
cdae_need(amd amd.h libsuitesparse-dev)
cdae_need(utf8proc utf8proc.h libutf8proc-dev)

find_path(CDAE_xxhash_HEADERS xxhash.h) # used as a header alone
if(NOT CDAE_xxhash_HEADERS)
  message(FATAL_ERROR "libcdae needs xxhash.h. On Debian: apt-get install libxxhash-dev")
endif()
list(APPEND CDAE_DEPENDENCY_HEADERS "${CDAE_xxhash_HEADERS}")

find_package(Threads REQUIRED)
list(APPEND CDAE_DEPENDENCIES m ${CMAKE_DL_LIBS} ${CMAKE_THREAD_LIBS_INIT})
