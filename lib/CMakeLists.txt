include(dependencies.cmake)
include(embed.cmake)

# The rooms of libcdae, with their inner symbols, for the command and the tests.
file(GLOB_RECURSE room_sources CONFIGURE_DEPENDS base/*.c expr/*.c mech/*.c urdf/*.c lang/*.c kernel/*.c linear/*.c model/*.c solve/*.c study/*.c api/*.c)
add_library(cdae_objects OBJECT ${room_sources})
target_include_directories(cdae_objects BEFORE PUBLIC "${PROJECT_SOURCE_DIR}/include" "${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(cdae_objects SYSTEM PUBLIC ${CDAE_DEPENDENCY_HEADERS})
target_link_libraries(cdae_objects PUBLIC ${CDAE_DEPENDENCIES})
set_source_files_properties(api/model.c PROPERTIES COMPILE_DEFINITIONS "CDAE_VERSION_TEXT=\"${PROJECT_VERSION}\"")
file(GLOB standard_parts CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/parts/*.cdae")
cdae_embed(cdae_objects standard_parts ${standard_parts})
add_library(cdae_rooms STATIC)
target_link_libraries(cdae_rooms PUBLIC cdae_objects)

add_library(cdae_shared SHARED $<TARGET_OBJECTS:cdae_objects>)
set_target_properties(cdae_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} EXPORT_NAME cdae)
add_library(cdae::cdae ALIAS cdae_shared)

# One object with its hidden symbols made local, so that the static library, too, offers only cdae_ names.
add_custom_command(
  OUTPUT cdae.o
  COMMAND "${CMAKE_LINKER}" -r -o cdae.o $<TARGET_OBJECTS:cdae_objects>
  COMMAND "${CMAKE_OBJCOPY}" --localize-hidden cdae.o
  DEPENDS cdae_objects $<TARGET_OBJECTS:cdae_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(cdae_static STATIC cdae.o)
set_target_properties(cdae_static PROPERTIES LINKER_LANGUAGE C EXPORT_NAME static)
add_library(cdae::static ALIAS cdae_static)

foreach(library cdae_shared cdae_static)
  target_include_directories(${library} PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
  target_link_libraries(${library} PRIVATE ${CDAE_DEPENDENCIES})
  set_target_properties(${library} PROPERTIES OUTPUT_NAME cdae LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
                                              ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
endforeach()

# All of the command but its main function and its loader of LAPACK.
file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS report/*.c cli/*.c)
list(FILTER command_sources EXCLUDE REGEX "/(main|late_lapack)\\.c$|/assets/")
add_library(cdae_commands STATIC ${command_sources})
target_link_libraries(cdae_commands PUBLIC cdae_rooms)
file(GLOB shipped CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/models/*.cdae")
cdae_embed(cdae_commands shipped_models ${shipped})

file(GLOB commands CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/cli/commands" cli/commands/*.c)
list(TRANSFORM commands REPLACE "(.+)\\.c" "COMMAND(\\1)\n")
string(JOIN "" commands ${commands})
file(CONFIGURE OUTPUT command_list.h CONTENT "${commands}")
target_include_directories(cdae_commands PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_executable(cdae cli/main.c)
target_link_libraries(cdae PRIVATE -Wl,--as-needed cdae_commands)
if(EXISTS "${CDAE_lapacke_LIBRARY}.3")
  target_sources(cdae PRIVATE cli/late_lapack.c)
endif()
set_target_properties(cdae PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

# A part of the command that embeds files or needs more libraries says so in a part.cmake of its own.
file(GLOB_RECURSE parts CONFIGURE_DEPENDS part.cmake)
foreach(part IN LISTS parts)
  include("${part}")
endforeach()

if(CDAE_INSTALL)
  include(package/install.cmake)
endif()
