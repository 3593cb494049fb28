# Today's compilers and libraries, beside which `make test-current` builds. No version is pinned, on purpose.
channels: [conda-forge, nodefaults]
dependencies:
  [cxx-compiler, clangxx, cmake, ninja, pkg-config,
   assimp, console_bridge, urdfdom,
   cli11, eigen, fmt, libiconv, liblzma-devel, libmagic, libzip, metis, nlohmann_json, pugixml, tbb-devel, xsimd,
   yaml-cpp, zlib, gmock, gtest, rapidcheck]
