# The examples are installed inside the manual's folder, not beside it as in the source, so this
# copies the pages from FROM to TO with their links changed.
file(REMOVE_RECURSE "${TO}")
file(COPY "${FROM}/" DESTINATION "${TO}")
file(GLOB pages "${TO}/*.md")
foreach(page IN LISTS pages)
  file(READ "${page}" text)
  string(REPLACE "](../examples/" "](examples/" text "${text}")
  file(WRITE "${page}" "${text}")
endforeach()
