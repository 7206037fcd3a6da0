# shellcheck shell=bash
# Each way of getting lorank, outside the checkout and from its last commit, runs the main job.

main_job=("$root/examples/firmware/train.c" "$root/examples/firmware/host.c")

archive_installs() {
  git clone -q "$root" clone
  meson setup clone/build clone -Dcommand=disabled
  meson dist -C clone/build --no-tests --formats gztar
  mkdir source
  tar -xf clone/build/meson-dist/lorank-*.tar.gz -C source --strip-components=1
  source/tools/amalgamate again
  diff -r again source/amalgamation
  # The folder's depth and the flags are those of build/native, whose objects ccache has.
  meson setup source/build/release source --prefix="$PWD/prefix" --libdir=lib -Dcommand=enabled -Dwerror=true
  meson install -C source/build/release
  prefix/bin/lorank train source/tools/sample/interactions.csv -o model.lorank
  prefix/bin/lorank recommend model.lorank --user u1
}

pkg_config_finds_it() {
  export PKG_CONFIG_LIBDIR=$PWD/prefix/lib/pkgconfig # So it may require no other package.
  pkg-config --cflags --libs lorank >shared.flags
  pkg-config --cflags --libs --static lorank >static.flags
  cc "${main_job[@]}" @shared.flags -o shared
  cc "${main_job[@]}" @static.flags -static -o static
  LD_LIBRARY_PATH=prefix/lib ./shared
  ./static
  echo 'int main(void) { return lorank_threads_make(2).worker_count != 2; }' >threads.c
  pkg-config --cflags --libs --static lorank_threads >threads.flags
  cc -include lorank_threads.h threads.c @threads.flags -static -o threads
  ./threads
}

# cmake_builds NAME 'HOW IT GETS LORANK' [CMAKE OPTION...]: a project that knows only C.
cmake_builds() {
  mkdir "$1"
  cat >"$1/threads.c" <<'END'
#include <lorank_threads.h>
#include <stdio.h>
int main(void) {
  lorank_library library;
  lorank_library_describe(&library, NULL);
  printf("%s %s %u\n", library.version, library.back_end, lorank_threads_make(3).worker_count);
}
END
  cat >"$1/CMakeLists.txt" <<END
cmake_minimum_required(VERSION 3.18)
project(app C)
$2
add_executable(app ${main_job[*]})
target_link_libraries(app lorank::lorank)
add_executable(threads threads.c)
target_link_libraries(threads lorank::threads)
END
  cmake -S "$1" -B "$1/build" -G Ninja "${@:3}"
  cmake --build "$1/build" -j "${JOBS:-$(nproc)}"
  "$1/build/app"
}

cmake_finds_it() {
  cmake_builds found "find_package(lorank ${version%.*} REQUIRED)" -DCMAKE_PREFIX_PATH="$PWD/prefix"
  [[ $(found/build/threads) == "$version highway 3" ]]
}

cmake_refuses_an_older_one() {
  sed -i 's/find_package(lorank [0-9.]*/find_package(lorank 99.0/' found/CMakeLists.txt
  if cmake found/build 2>output; then return 1; fi
  grep "version: $version" output
}

cmake_adds_it() {
  cmake_builds added "add_subdirectory($PWD/source lorank)" -DCMAKE_CXX_FLAGS="-O1 -ffast-math $one_target"
  [[ $(added/build/threads) == "$version highway 3" ]]
}

# The parent is a library that exports itself, in a unity build.
cmake_exports_it() {
  cmake_builds exported "add_subdirectory($PWD/source lorank)
add_library(parent STATIC threads.c)
target_link_libraries(parent PUBLIC lorank::lorank)
install(TARGETS parent EXPORT parent)
install(EXPORT parent DESTINATION lib/cmake/parent)" -DCMAKE_UNITY_BUILD=ON -DLORANK_PLAIN=ON \
    -DCMAKE_BUILD_TYPE=Debug
  cmake --install exported/build --prefix exported/prefix
  cc "${main_job[@]}" -Iexported/prefix/include exported/prefix/lib*/liblorank.a -lm -o exported/app
}

cmake_fetches_it() {
  cmake_builds fetched "include(FetchContent)
FetchContent_Declare(lorank GIT_REPOSITORY file://$root GIT_TAG $(git -C "$root" rev-parse HEAD))
FetchContent_MakeAvailable(lorank)" -DLORANK_PLAIN=ON -DCMAKE_BUILD_TYPE=Debug
  [[ $(fetched/build/threads) == "$version plain 3" ]]
}

is_a_subproject() {
  mkdir -p app/subprojects
  cp "$root"/examples/firmware/{train.c,host.c,board.h} app
  printf '%s\n' '[wrap-git]' "url = file://$root" 'revision = HEAD' '[provide]' \
    'dependency_names = lorank' >app/subprojects/lorank.wrap
  cat >app/meson.build <<'END'
project('app', 'c', default_options: ['buildtype=release'])
executable('app', 'train.c', 'host.c', dependencies: dependency('lorank'))
END
  meson setup app/build app --force-fallback-for=lorank -Dlorank:simd=plain -Dlorank:command=disabled -Doptimization=0
  meson compile -C app/build ./app
  app/build/app
}

# pip_installs PYTHON PACKAGE
pip_installs() {
  "$1" -m venv --clear venv
  venv/bin/pip install --no-compile "$2"
  venv/bin/python - <<'END'
import lorank, numpy, scipy.sparse
blocks = scipy.sparse.csr_matrix(numpy.kron(numpy.eye(2), 1 - numpy.eye(20)))
assert lorank.PLSA(2).fit(blocks).transform(blocks).max(axis=1).min() > 0.8
model = lorank.BPR(factors=4)
model.fit(blocks, show_progress=False)
assert model.recommend(3, blocks[3], N=1)[0][0] == 3
END
}

# A wheel serves the Python that built it, and every later one.
wheel_builds_from_git() {
  "$root/build/python-3.10/bin/python" -m venv builder
  builder/bin/pip wheel --no-deps "git+file://$root"
  ls lorank-*-cp310-abi3-*.whl
}

# missing_is_named PACKAGE [MESON OPTION...]
missing_is_named() {
  if PKG_CONFIG_LIBDIR=/nonexistent CMAKE=false meson setup "no-$1" "$root" "${@:2}" >output; then
    return 1
  fi
  grep "ERROR.*$1" output
}

job_packaging() {
  need "${library_packages[@]}" "${command_packages[@]}" cmake git python3-dev python3-venv
  for python in 3.10 3.13; do need_conda "python-$python" "python=$python"; done
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  version=$(sed -n "s/^  version: '\(.*\)',/\1/p" meson.build)
  cd "$work"
  export CCACHE_BASEDIR=$work CCACHE_NOHASHDIR=1
  check 'a meson dist archive, installed' archive_installs
  check 'pkg-config' pkg_config_finds_it
  check "CMake's find_package" cmake_finds_it
  check 'find_package, of a later version' cmake_refuses_an_older_one
  check "CMake's add_subdirectory" cmake_adds_it
  check "CMake's install(EXPORT) and unity build" cmake_exports_it
  check "CMake's FetchContent" cmake_fetches_it
  check 'a Meson subproject' is_a_subproject
  check 'a wheel, from git' wheel_builds_from_git
  for python in 3.10 3.13; do
    check "that wheel, on Python $python" pip_installs "$root/build/python-$python/bin/python" lorank-*.whl
  done
  check 'no Highway' missing_is_named libhwy-dev
  check 'no xsimd' missing_is_named libxsimd-dev -Dsimd=xsimd
}
