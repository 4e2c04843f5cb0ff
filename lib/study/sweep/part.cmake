# Each width of lanes is built for the instructions that it needs, and runs only on a CPU that has them.
include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" CDAE_IS_X86_64)
if(CDAE_IS_X86_64)
  set_source_files_properties("${CMAKE_CURRENT_LIST_DIR}/lanes_4.c" PROPERTIES COMPILE_OPTIONS -mavx2)
  set_source_files_properties("${CMAKE_CURRENT_LIST_DIR}/lanes_8.c" PROPERTIES COMPILE_OPTIONS -mavx512f)
endif()
