# Plain programs: one replaces malloc, and ThreadSanitizer does not work inside Criterion.
foreach(name allocations threads)
  add_executable(test_${name} "${CMAKE_CURRENT_LIST_DIR}/${name}.c")
  target_link_libraries(test_${name} PRIVATE cdae_rooms)
  target_compile_definitions(test_${name} PRIVATE "CDAE_SOURCE=\"${PROJECT_SOURCE_DIR}\"")
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${CDAE_TEST_ENVIRONMENT}" TIMEOUT 600)
endforeach()
target_link_options(test_allocations PRIVATE LINKER:--wrap=SUNContext_Create,--wrap=ipopt_solve)
# LeakSanitizer knows that the loader keeps Ipopt's thread-local block, but only if it can see past our malloc.
set_property(TEST allocations APPEND PROPERTY ENVIRONMENT
             "ASAN_OPTIONS=abort_on_error=1:fast_unwind_on_malloc=0:malloc_context_size=9")
