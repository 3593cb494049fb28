#!/bin/sh
# Builds in a conda-forge environment of current compilers and libraries, and runs the quick C++ tests and the
# showcase there. Usage: test_current.sh JOBS COMPILER...
set -eu
cd "$(dirname "$0")/.."
jobs=$1
shift

if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
  echo "SKIPPED: the builds with current libraries need micromamba, mamba or conda" >&2
  exit
fi
prefix=$PWD/build-current/environment
if ! cmp -s tools/current.yml "$prefix/current.yml"; then
  rm -rf build-current
  "$conda" env create --quiet --yes --prefix "$prefix" --file tools/current.yml
  cp tools/current.yml "$prefix"
fi

# The environment's own flags are meant for packaging, so it is put on the paths and not activated.
export PATH="$prefix/bin:$PATH" PKG_CONFIG_LIBDIR="$prefix/lib/pkgconfig:$prefix/share/pkgconfig"
for compiler in "$@"; do
  folder=build-current/$compiler
  cmake --preset release -B "$folder" --log-level=WARNING -DCMAKE_CXX_COMPILER="$prefix/bin/$compiler" \
    -DCMAKE_PREFIX_PATH="$prefix" -DCMAKE_IGNORE_PREFIX_PATH='/;/usr;/usr/local'
  cmake --build "$folder" --parallel "$jobs" --target lissom tests
  ctest --test-dir "$folder" --parallel "$jobs" --output-on-failure --no-tests=error
  "$folder/lissom" run examples/tumble.yaml --quiet --out "$folder/showcase.npz"
done
