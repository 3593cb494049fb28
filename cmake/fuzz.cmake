# A libFuzzer program for each tests/fuzz/NAME_fuzzer.cpp. Only the readers are compiled again, with the
# sanitisers; all that they call comes from the library of the ordinary build, which keeps this one short.
set(LISSOM_PLAIN_LIBRARY ${PROJECT_SOURCE_DIR}/build/liblissom.a CACHE FILEPATH "Of the same sources")
set(sanitisers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)

set(CMAKE_POSITION_INDEPENDENT_CODE OFF) # so that libraries and programs share their precompiled headers
add_library(fuzzed INTERFACE)
target_include_directories(fuzzed INTERFACE src tests)
target_compile_options(fuzzed INTERFACE -O1 -gline-tables-only -fsanitize=fuzzer-no-link ${sanitisers})
target_compile_definitions(fuzzed INTERFACE _GLIBCXX_ASSERTIONS)
target_link_options(fuzzed INTERFACE -fsanitize=fuzzer ${sanitisers})
get_target_property(dependencies lissom_library LINK_LIBRARIES)
target_link_libraries(fuzzed INTERFACE ${LISSOM_PLAIN_LIBRARY} ${dependencies})

add_library(fuzzer_entry OBJECT EXCLUDE_FROM_ALL tests/fuzz/entry.cpp)
target_link_libraries(fuzzer_entry PRIVATE fuzzed)
# Most of a source's time would go into these.
target_precompile_headers(fuzzer_entry PRIVATE <algorithm> <filesystem> <functional> <map> <fmt/format.h>)
add_custom_target(fuzzers)

# The further arguments match the sources under src/lissom that read its format.
function(add_fuzzer name)
  list(JOIN ARGN | pattern)
  set(sources ${library_sources})
  list(FILTER sources INCLUDE REGEX "/src/lissom/(${pattern})\\.cpp$")
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL tests/fuzz/${name}_fuzzer.cpp ${sources})
  target_link_libraries(fuzz_${name} PRIVATE fuzzer_entry fuzzed)
  target_precompile_headers(fuzz_${name} REUSE_FROM fuzzer_entry)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

add_fuzzer(mesh "io/mesh/.*")
add_fuzzer(formula "model/expression")
add_fuzzer(scene "io/scene/(arrays|bodies|build_.*|.*document|key|materials|overrides|selectors|settings|translate)")
add_fuzzer(table "io/table/.*")
add_fuzzer(robot "io/robot/.*")
add_fuzzer(result "io/viewer/.*")
add_fuzzer(weights "learned/(weights_file|network|layers)")
add_fuzzer(checkpoint "run/(run|checkpoint|health)|io/result/(partial_file|result_writer)|sim/simulation"
           "solve/(linked_factor|factored_hessian|hessian_ladder)")
