# Each folder here holds models whose comments say what the command must give; run_cases.py has the notation.
find_program(CDAE_PYTHON python3)
function(cdae_add_cases name folder)
  add_test(NAME ${name} COMMAND "${CDAE_PYTHON}" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/run_cases.py" $<TARGET_FILE:cdae>
                                "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${folder}" ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${CDAE_TEST_ENVIRONMENT}" TIMEOUT 600)
endfunction()

if(CDAE_PYTHON)
  file(GLOB case_folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_LIST_DIR}" "${CMAKE_CURRENT_LIST_DIR}/*/*.cdae")
  list(TRANSFORM case_folders REPLACE "/.*" "")
  list(REMOVE_DUPLICATES case_folders)
  foreach(folder IN LISTS case_folders)
    cdae_add_cases(cases_${folder} ${folder})
  endforeach()
  cdae_add_cases(cases_core_native core --engine native)
  cdae_add_cases(cases_core_interpreted core --engine interpret)
  cdae_add_cases(cases_core_rk core --solver rk)
endif()
