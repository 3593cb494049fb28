# The sources of a folder are compiled in batches, which parse their headers and instantiate their templates once.
# So a private name must be unique in its folder.
set(LISSOM_BATCH 10 CACHE STRING "The most sources that are compiled as one")
# These run once, and would take a third longer to compile at the highest level.
set(lightly_optimised "^(src/cli|src/lissom/(io/robot|io/scene|io/table|io/viewer|run))$")
# These are parsed once for all batches.
set(common_headers <algorithm> <array> <chrono> <cmath> <filesystem> <functional> <map> <memory> <numeric>
                   <optional> <set> <span> <string> <vector> <fmt/format.h> <fmt/ranges.h>)
# GCC takes an included source for a header, whose private types other sources might see.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)

# Adds the further arguments, which are whole paths, to a target's sources.
function(add_in_batches target)
  foreach(source ${ARGN})
    file(RELATIVE_PATH source ${PROJECT_SOURCE_DIR} ${source})
    get_filename_component(folder ${source} DIRECTORY)
    list(APPEND folders ${folder})
    list(APPEND in_${folder} ${source})
  endforeach()
  list(REMOVE_DUPLICATES folders)
  foreach(folder ${folders})
    list(LENGTH in_${folder} count)
    math(EXPR batches "(${count} + ${LISSOM_BATCH} - 1) / ${LISSOM_BATCH}")
    foreach(batch RANGE 1 ${batches})
      math(EXPR first "(${batch} - 1) * ${count} / ${batches}")
      math(EXPR length "${batch} * ${count} / ${batches} - ${first}")
      list(SUBLIST in_${folder} ${first} ${length} sources)
      # Without the checkout's path in it, ccache knows the batch in any other.
      list(TRANSFORM sources REPLACE "^src/(.+)" "#include \"\\1\"\n")
      list(JOIN sources "" text)
      set(file ${PROJECT_BINARY_DIR}/batches/${folder}/batch_${batch}.cpp)
      file(CONFIGURE OUTPUT ${file} CONTENT "${text}" @ONLY)
      target_sources(${target} PRIVATE ${file})
      if(folder MATCHES ${lightly_optimised})
        # Current compilers take no precompiled headers from another level.
        set_source_files_properties(${file} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>
                                                       SKIP_PRECOMPILE_HEADERS ON)
      endif()
    endforeach()
  endforeach()
endfunction()
