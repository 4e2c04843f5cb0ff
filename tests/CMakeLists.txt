find_path(CDAE_criterion_HEADERS criterion/criterion.h)
find_library(CDAE_criterion_LIBRARY criterion)
if(NOT CDAE_criterion_HEADERS OR NOT CDAE_criterion_LIBRARY)
  message(STATUS "No Criterion, so no tests. On Debian: apt-get install libcriterion-dev")
  return()
endif()

# Criterion exits 0 after a leak unless the sanitizer aborts. Kernels are cached in the build folder, not the user's.
set(CDAE_TEST_CACHE "${CMAKE_CURRENT_BINARY_DIR}/cache" CACHE PATH "Where the tests keep compiled kernels")
set(CDAE_TEST_ENVIRONMENT "ASAN_OPTIONS=abort_on_error=1" "CDAE_CACHE=${CDAE_TEST_CACHE}")

file(GLOB support CONFIGURE_DEPENDS support/*.c)
list(FILTER support EXCLUDE REGEX "/runner\\.c$")
add_library(cdae_test_support STATIC ${support})
target_include_directories(cdae_test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(cdae_test_support SYSTEM PUBLIC "${CDAE_criterion_HEADERS}")
target_link_libraries(cdae_test_support PUBLIC cdae_commands "${CDAE_criterion_LIBRARY}")
target_compile_definitions(cdae_test_support PUBLIC "CDAE_PROGRAM=\"$<TARGET_FILE:cdae>\"" "CDAE_SOURCE=\"${PROJECT_SOURCE_DIR}\""
                                                    "CDAE_BUILD=\"${PROJECT_BINARY_DIR}\"")
add_dependencies(cdae_test_support cdae)
add_library(cdae_test_runner OBJECT support/runner.c) # nothing calls it, so an archive would leave it out
target_link_libraries(cdae_test_runner PRIVATE cdae_test_support)

# One Criterion program for each folder, from its *_test.c files.
file(GLOB suites CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*_test.c)
list(TRANSFORM suites REPLACE "/.*" "")
list(REMOVE_DUPLICATES suites)
foreach(suite IN LISTS suites)
  file(GLOB sources CONFIGURE_DEPENDS ${suite}/*_test.c)
  add_executable(test_${suite} ${sources})
  target_link_libraries(test_${suite} PRIVATE cdae_test_runner cdae_test_support)
  add_test(NAME ${suite} COMMAND test_${suite} --jobs 2)
  set_tests_properties(${suite} PROPERTIES ENVIRONMENT "${CDAE_TEST_ENVIRONMENT}" TIMEOUT 600)
endforeach()
# These run many large models briefly. Each would leave a compiler at work for a kernel that no test uses.
set_property(TEST models sensitivity optimize APPEND PROPERTY ENVIRONMENT "CC=no-compiler")

# Tests that are not Criterion programs add themselves, each in a .cmake file beside its sources.
file(GLOB others CONFIGURE_DEPENDS */*_test.cmake)
foreach(other IN LISTS others)
  include("${other}")
endforeach()
