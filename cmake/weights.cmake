# Offers the default network's file to standard_weights.cpp as the array `standard_weights`.
function(lissom_embed_weights)
  set(weights ${PROJECT_SOURCE_DIR}/src/lissom/learned/standard.safetensors)
  file(READ ${weights} bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/standard_weights.hpp @ONLY CONTENT [[
// Made by cmake/weights.cmake.
#pragma once
inline constexpr char standard_weights[] = "@bytes@";
]])
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${weights})
endfunction()

lissom_embed_weights()
