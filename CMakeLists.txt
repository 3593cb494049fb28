cmake_minimum_required(VERSION 3.22)
project(lissom VERSION 0.1.0 LANGUAGES C CXX)

option(LISSOM_TESTS "Offer the tests as targets" ON)
option(LISSOM_PYTHON "Build the Python package, which needs nanobind" OFF)
option(LISSOM_FUZZ "Offer the fuzzers as targets, which needs Clang and an ordinary build" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_program(CCACHE ccache)
if(CCACHE)
  # With relative paths, two checkouts share their cached objects.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# Exact predicates need each operation rounded as written, so only the kernels may fuse.
add_compile_options(-Wall -Wextra -Wno-sign-compare -Wno-missing-field-initializers -ffp-contract=off
                    -fno-math-errno -fno-semantic-interposition)

find_package(CLI11 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(LibLZMA REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(pugixml REQUIRED)
find_package(TBB REQUIRED)
find_package(xsimd REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(LIBZIP REQUIRED IMPORTED_TARGET libzip)
find_library(METIS_LIBRARY metis REQUIRED)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/lissom/*.cpp)
add_library(lissom_library STATIC ${library_sources})
add_library(lissom::lissom ALIAS lissom_library)
set_target_properties(lissom_library PROPERTIES OUTPUT_NAME lissom)
target_include_directories(lissom_library PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_compile_features(lissom_library INTERFACE cxx_std_20)
# Only the headers: Debian's xsimd target also links xtl, which is not installed with it.
target_include_directories(lissom_library SYSTEM PRIVATE ${xsimd_INCLUDE_DIRS})
target_link_libraries(
  lissom_library
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen> LibLZMA::LibLZMA PkgConfig::LIBZIP pugixml::pugixml TBB::tbb
          yaml-cpp ZLIB::ZLIB ${METIS_LIBRARY})
set_source_files_properties(src/lissom/base/version.cpp PROPERTIES COMPILE_DEFINITIONS
                                                                   LISSOM_VERSION="${PROJECT_VERSION}")
include(cmake/kernels.cmake)
include(cmake/viewer.cmake)
include(cmake/weights.cmake)

file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(lissom ${command_sources})
target_link_libraries(lissom PRIVATE lissom::lissom CLI11::CLI11)
include(cmake/install.cmake)

if(LISSOM_PYTHON)
  include(cmake/python.cmake)
endif()

if(LISSOM_TESTS)
  find_package(GTest REQUIRED)
  find_package(rapidcheck REQUIRED)
  # One test program for each folder of tests/.
  add_custom_target(tests)
  file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/tests tests/*/*_test.cpp)
  foreach(source ${test_sources})
    get_filename_component(folder ${source} DIRECTORY)
    if(NOT TARGET test_${folder})
      add_executable(test_${folder} EXCLUDE_FROM_ALL)
      set_target_properties(test_${folder} PROPERTIES RUNTIME_OUTPUT_DIRECTORY tests)
      target_include_directories(test_${folder} PRIVATE tests)
      target_compile_options(test_${folder} PRIVATE -O1)
      target_link_libraries(test_${folder} PRIVATE lissom::lissom GTest::gmock GTest::gtest_main rapidcheck)
      add_dependencies(tests test_${folder})
      add_test(NAME ${folder} COMMAND test_${folder} --gtest_filter=-*Full.*)
      add_test(NAME ${folder}_full COMMAND test_${folder} --gtest_filter=*Full.* CONFIGURATIONS full)
    endif()
    target_sources(test_${folder} PRIVATE tests/${source})
  endforeach()
  enable_testing()
  # For the linter's sake.
  file(GLOB fuzzer_sources CONFIGURE_DEPENDS tests/fuzz/*.cpp)
  add_library(fuzzer_objects OBJECT EXCLUDE_FROM_ALL ${fuzzer_sources})
  target_include_directories(fuzzer_objects PRIVATE tests)
  target_link_libraries(fuzzer_objects PRIVATE lissom::lissom)
endif()

if(LISSOM_FUZZ)
  include(cmake/fuzz.cmake)
endif()

file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.cpp)
foreach(source ${bench_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench_${name} PRIVATE lissom::lissom)
endforeach()
target_compile_options(bench_peak PRIVATE -ffp-contract=fast)
