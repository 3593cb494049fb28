# The extension, and around it a package that can be imported from build/python without being installed.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_folder
                OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE status)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "${Python_EXECUTABLE} lacks nanobind: install it with pip, or set LISSOM_PYTHON=OFF")
endif()
set(nanobind_DIR ${nanobind_folder} CACHE PATH "" FORCE)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/lissom)
file(GLOB binding_sources CONFIGURE_DEPENDS src/python/*.cpp)
if(SKBUILD_SABI_COMPONENT)
  set(abi STABLE_ABI)
endif()
nanobind_add_module(lissom_python NB_SUPPRESS_WARNINGS ${abi})
target_link_libraries(lissom_python PRIVATE lissom::lissom)
add_in_batches(lissom_python ${binding_sources})
target_link_options(lissom_python PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
set_target_properties(lissom_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
# nanobind's own sources are not for our linters.
if(TARGET nanobind-static)
  set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()

# Makes fTetWild repeat itself.
add_library(lissom_seed MODULE src/python/seed/seed.cpp)
set_target_properties(lissom_seed PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
add_dependencies(lissom_python lissom_seed)

if(SKBUILD)
  install(TARGETS lissom_python lissom_seed LIBRARY DESTINATION lissom COMPONENT wheel)
  install(TARGETS lissom RUNTIME DESTINATION lissom/bin COMPONENT wheel)
  return()
endif()

# Puts an extension into FOLDER/python/lissom, among links to all else, so that an edit needs no build.
function(make_package extension folder)
  set(own ${folder}/python/lissom)
  get_target_property(link_options lissom_python LINK_OPTIONS)
  set_target_properties(${extension} PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${own}
                                                LINK_OPTIONS "${link_options}")
  file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/lissom/[a-z]* ${PROJECT_SOURCE_DIR}/python/lissom/_*.py*)
  if(NOT own STREQUAL package)
    list(APPEND modules $<TARGET_FILE:lissom_seed>)
  endif()
  add_custom_target(${extension}_links COMMAND ${CMAKE_COMMAND} -E make_directory ${own}/bin
                    COMMAND ln -sfn ${modules} ${own} COMMAND ln -sfn ${folder}/lissom ${own}/bin)
  add_dependencies(${extension} ${extension}_links lissom_seed)
endfunction()
make_package(lissom_python ${PROJECT_BINARY_DIR})
