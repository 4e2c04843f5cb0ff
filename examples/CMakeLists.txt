# Each file is a program that uses the public header alone.
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(${name} "${source}")
  target_link_libraries(${name} PRIVATE cdae::cdae m)
  target_compile_definitions(${name} PRIVATE "MODELS=\"${PROJECT_SOURCE_DIR}/models/\"")
endforeach()

# IDA's library holds the serial vector and the dense solver too.
target_include_directories(own_ida SYSTEM PRIVATE ${CDAE_SUNDIALS_HEADERS})
target_link_libraries(own_ida PRIVATE ${CDAE_SUNDIALS_LIBRARIES})
