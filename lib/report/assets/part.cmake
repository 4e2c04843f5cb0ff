# The pages' own style and scripts, in the order in which they load.
set(assets page.css page.js layout.js bounds.js clip.js view.js painter.js solids.js player.js
           axis.js series.js legend.js plot.js panels.js figure.js marks.js plots.js start.js)
list(TRANSFORM assets PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
cdae_embed(cdae_commands page_assets ${assets})

# Each library goes in only with all its files and its licence. Without it, a page says what to install.
set(CDAE_WEB_LIBRARIES "/usr/share" CACHE PATH "The folder that holds javascript/ and doc/ of the libjs packages")
set(page_libraries "")
function(cdae_page_library name)
  list(TRANSFORM ARGN PREPEND "${CDAE_WEB_LIBRARIES}/javascript/${name}/" OUTPUT_VARIABLE files)
  set(licence "${CDAE_WEB_LIBRARIES}/doc/libjs-${name}/copyright")
  foreach(path IN LISTS files licence)
    if(NOT EXISTS "${path}")
      message(STATUS "No ${path}, so HTML pages will lack ${name}. On Debian: apt-get install libjs-${name}")
      return()
    endif()
  endforeach()
  configure_file("${licence}" "licences/${name}.txt" COPYONLY)
  set(page_libraries ${page_libraries} ${files} "${CMAKE_CURRENT_BINARY_DIR}/licences/${name}.txt" PARENT_SCOPE)
endfunction()

set(fonts AMS-Regular Caligraphic-Regular Main-Bold Main-Italic Main-Regular Math-BoldItalic Math-Italic SansSerif-Regular
          Size1-Regular Size2-Regular Size3-Regular Size4-Regular Typewriter-Regular)
list(TRANSFORM fonts REPLACE ".+" "fonts/KaTeX_\\0.woff2")
cdae_page_library(katex katex.min.js katex.min.css ${fonts})
cdae_page_library(three three.min.js)
cdae_embed(cdae_commands page_libraries ${page_libraries})
