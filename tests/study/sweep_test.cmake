add_executable(test_sweep_threads "${CMAKE_CURRENT_LIST_DIR}/sweep_threads.c")
target_link_libraries(test_sweep_threads PRIVATE cdae_rooms)
add_test(NAME sweep_threads COMMAND test_sweep_threads)
set_tests_properties(sweep_threads PROPERTIES ENVIRONMENT "${CDAE_TEST_ENVIRONMENT}" TIMEOUT 600)

# Open MPI keeps memory to the end, which is no leak of ours.
if(TARGET cdae-mpi AND MPIEXEC_EXECUTABLE)
  add_test(NAME sweep_mpi COMMAND "${CMAKE_CURRENT_LIST_DIR}/sweep_mpi.sh" "${MPIEXEC_EXECUTABLE}" $<TARGET_FILE:cdae>
                                  $<TARGET_FILE:cdae-mpi>)
  set_tests_properties(sweep_mpi PROPERTIES ENVIRONMENT "${CDAE_TEST_ENVIRONMENT};ASAN_OPTIONS=detect_leaks=0"
                                            SKIP_RETURN_CODE 77 TIMEOUT 300)
endif()
