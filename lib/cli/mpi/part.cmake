# cdae-mpi is built where MPI is found. Nothing else links it.
find_package(MPI QUIET COMPONENTS C)
if(MPI_C_FOUND)
  add_executable(cdae-mpi "${CMAKE_CURRENT_LIST_DIR}/main.c")
  target_link_libraries(cdae-mpi PRIVATE cdae_commands MPI::MPI_C)
  set_target_properties(cdae-mpi PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
else()
  message(STATUS "No MPI, so no cdae-mpi. On Debian: apt-get install libopenmpi-dev openmpi-bin")
endif()
