add_executable(test_fit_threads "${CMAKE_CURRENT_LIST_DIR}/fit_threads.c")
target_link_libraries(test_fit_threads PRIVATE cdae_rooms)
add_test(NAME fit_threads COMMAND test_fit_threads)
set_tests_properties(fit_threads PROPERTIES ENVIRONMENT "${CDAE_TEST_ENVIRONMENT}" TIMEOUT 600)
