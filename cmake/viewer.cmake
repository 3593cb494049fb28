# Joins the viewer's sources into one page and offers it to page.cpp as the string `viewer_template`.
# The scripts share one scope, in this order.
function(lissom_embed_viewer)
  set(folder ${PROJECT_SOURCE_DIR}/src/lissom/io/viewer/page)
  set(scripts dom numbers colours data state surface colliders scene camera gestures shaders gl renderer
              overlay fields legend probe stage axes plot charts report transport main)
  foreach(name ${scripts})
    file(READ ${folder}/${name}.js text)
    string(APPEND script "${text}\n")
  endforeach()
  file(READ ${folder}/page.css style)
  file(READ ${folder}/page.html page)
  string(CONFIGURE "${page}" page @ONLY)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/viewer_template.hpp @ONLY CONTENT [[
// Made by cmake/viewer.cmake.
#pragma once
#include <string_view>
inline const std::string_view viewer_template = R"lissom_page(@page@)lissom_page";
]])
  file(GLOB sources ${folder}/*)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
endfunction()

lissom_embed_viewer()
