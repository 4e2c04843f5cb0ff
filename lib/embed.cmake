# cdae_embed(TARGET TABLE FILE...) adds to TARGET a table of the files' bytes, as base/embedded.h describes it.
# Run as a script, this file writes that table.
if(CMAKE_SCRIPT_MODE_FILE)
  string(REPLACE "|" ";" FILES "${FILES}")
  file(WRITE "${OUTPUT}" "#include \"base/embedded.h\"\n")
  set(index 0)
  set(entries "")
  foreach(path IN LISTS FILES)
    file(READ "${path}" hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    get_filename_component(name "${path}" NAME)
    file(APPEND "${OUTPUT}" "static const unsigned char file${index}[] = \"${escaped}\";\n")
    string(APPEND entries "{\"${name}\", file${index}, sizeof file${index} - 1},\n")
    math(EXPR index "${index} + 1")
  endforeach()
  file(APPEND "${OUTPUT}" "const embedded_file ${TABLE}[] = {\n${entries}{0}};\n")
  return()
endif()

function(cdae_embed target table)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/${table}.c")
  string(REPLACE ";" "|" files "${ARGN}")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${output}" "-DTABLE=${table}" "-DFILES=${files}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${ARGN} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    COMMENT "Embedding ${table}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
