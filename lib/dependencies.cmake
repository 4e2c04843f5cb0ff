# Sets CDAE_DEPENDENCIES, CDAE_DEPENDENCY_HEADERS, and CDAE_STATIC_DEPENDENCIES for a link with no shared library.
# The libraries are found one by one: SUNDIALS' own package file needs OpenMP, and Debian's SuiteSparse has none.
include(CheckSymbolExists)
include(CMakePushCheckState)
set(CDAE_DEPENDENCIES "")
set(CDAE_STATIC_DEPENDENCIES "")
set(CDAE_DEPENDENCY_HEADERS "")

cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)
check_symbol_exists(POSIX_SPAWN_SETSID spawn.h CDAE_LIBC_IS_RECENT) # the newest thing that libcdae uses
cmake_pop_check_state()
if(NOT CDAE_LIBC_IS_RECENT)
  unset(CDAE_LIBC_IS_RECENT CACHE)
  message(FATAL_ERROR "libcdae needs Linux with glibc 2.26 or later, or musl")
endif()

# Any further arguments are the libraries that this one uses in turn. A shared library brings them along; an archive
# does not.
macro(cdae_need library header package)
  find_path(CDAE_${library}_HEADERS ${header} PATH_SUFFIXES suitesparse)
  find_library(CDAE_${library}_LIBRARY ${library})
  if(NOT CDAE_${library}_HEADERS OR NOT CDAE_${library}_LIBRARY)
    message(FATAL_ERROR "libcdae needs ${library}. On Debian: apt-get install ${package}")
  endif()
  list(APPEND CDAE_DEPENDENCY_HEADERS "${CDAE_${library}_HEADERS}")
  list(APPEND CDAE_DEPENDENCIES "${CDAE_${library}_LIBRARY}")
  list(APPEND CDAE_STATIC_DEPENDENCIES "${CDAE_${library}_LIBRARY}")
  get_filename_component(folder "${CDAE_${library}_LIBRARY}" DIRECTORY)
  foreach(indirect ${ARGN})
    find_library(CDAE_${indirect}_LIBRARY ${indirect} HINTS "${folder}" ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES})
    if(CDAE_${indirect}_LIBRARY)
      list(APPEND CDAE_STATIC_DEPENDENCIES "${CDAE_${indirect}_LIBRARY}")
      if(CDAE_${library}_LIBRARY MATCHES "\\.a$")
        list(APPEND CDAE_DEPENDENCIES "${CDAE_${indirect}_LIBRARY}")
      endif()
    endif()
  endforeach()
endmacro()

cdae_need(sundials_ida ida/ida.h libsundials-dev)
file(STRINGS "${CDAE_sundials_ida_HEADERS}/sundials/sundials_config.h" version REGEX "define +SUNDIALS_(PACKAGE_)?VERSION ")
string(REGEX MATCH "[0-9][0-9.]*" version "${version}")
if(version VERSION_LESS 6.2) # which added the control of IDA's step size
  set(found "${CDAE_sundials_ida_HEADERS}")
  unset(CDAE_sundials_ida_HEADERS CACHE) # so that the next try looks again
  unset(CDAE_sundials_ida_LIBRARY CACHE)
  message(FATAL_ERROR "libcdae needs SUNDIALS 6.2 or later, but ${found} has ${version}. "
                      "Name a newer one in CMAKE_PREFIX_PATH; docs/install.md shows how to get it from conda-forge.")
elseif(version VERSION_GREATER_EQUAL 7)
  cdae_need(sundials_core sundials/sundials_core.h libsundials-dev)
endif()

# If SUNDIALS 7 was built with MPI, its headers include MPI's, and its null communicator is MPI's. MPI is never started.
file(STRINGS "${CDAE_sundials_ida_HEADERS}/sundials/sundials_config.h" with_mpi REGEX "^#define +SUNDIALS_MPI_ENABLED +1")
if(with_mpi AND version VERSION_GREATER_EQUAL 7)
  find_package(MPI QUIET COMPONENTS C)
  if(NOT MPI_C_FOUND)
    message(FATAL_ERROR "This SUNDIALS was built with MPI, and needs its headers. On Debian: apt-get install mpi-default-dev")
  endif()
  list(APPEND CDAE_DEPENDENCY_HEADERS ${MPI_C_INCLUDE_DIRS})
  list(APPEND CDAE_DEPENDENCIES ${MPI_C_LIBRARIES})
  list(APPEND CDAE_STATIC_DEPENDENCIES ${MPI_C_LIBRARIES})
endif()
set(CDAE_SUNDIALS_HEADERS ${CDAE_DEPENDENCY_HEADERS} PARENT_SCOPE) # for an example that uses IDA itself
set(CDAE_SUNDIALS_LIBRARIES ${CDAE_DEPENDENCIES} PARENT_SCOPE)

cdae_need(lapacke lapacke.h liblapacke-dev lapack blas gfortran quadmath)
cdae_need(klu klu.h libsuitesparse-dev colamd btf)
cdae_need(amd amd.h libsuitesparse-dev suitesparseconfig)
cdae_need(utf8proc utf8proc.h libutf8proc-dev)
cdae_need(expat expat.h libexpat1-dev)

find_path(CDAE_xxhash_HEADERS xxhash.h) # used as a header alone
if(NOT CDAE_xxhash_HEADERS)
  message(FATAL_ERROR "libcdae needs xxhash.h. On Debian: apt-get install libxxhash-dev")
endif()
list(APPEND CDAE_DEPENDENCY_HEADERS "${CDAE_xxhash_HEADERS}")

find_package(Threads REQUIRED)
list(APPEND CDAE_DEPENDENCIES m ${CMAKE_DL_LIBS} ${CMAKE_THREAD_LIBS_INIT})
list(APPEND CDAE_STATIC_DEPENDENCIES m ${CMAKE_DL_LIBS} ${CMAKE_THREAD_LIBS_INIT})
