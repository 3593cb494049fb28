# What `find_package(lissom)` reads. The library is static, so a program links its dependencies too.
include(CMakeFindDependencyMacro)
foreach(dependency assimp console_bridge fmt Iconv LibLZMA nlohmann_json PkgConfig pugixml TBB urdfdom yaml-cpp ZLIB)
  find_dependency(${dependency})
endforeach()
pkg_check_modules(LIBZIP REQUIRED QUIET IMPORTED_TARGET libzip)
include(${CMAKE_CURRENT_LIST_DIR}/lissom-targets.cmake)
