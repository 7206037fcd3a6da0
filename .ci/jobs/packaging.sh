# shellcheck shell=bash
# Each way of getting lorank, outside the checkout and from its last commit, runs the main job.

main_job=("$root/examples/firmware/train.c" "$root/examples/firmware/host.c")

archive_installs() {
  git clone -q "$root" clone
  meson setup clone/build clone -Dcommand=disabled
  meson dist -C clone/build --no-tests --formats gztar
  mkdir source
  tar -xf clone/build/meson-dist/lorank-*.tar.gz -C source --strip-components=1
  meson setup source/build source --prefix="$PWD/prefix" --libdir=lib -Dcommand=enabled
  meson install -C source/build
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
}

cmake_finds_it() {
  mkdir cmake
  cat >cmake/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.18)
project(app C)
find_package(lorank REQUIRED)
add_executable(app ${main_job[*]})
target_link_libraries(app lorank::lorank lorank::threads)
END
  cmake -S cmake -B cmake/build -G Ninja -DCMAKE_PREFIX_PATH="$PWD/prefix"
  cmake --build cmake/build
  cmake/build/app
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
  meson setup app/build app --force-fallback-for=lorank
  meson compile -C app/build ./app
  app/build/app
}

pip_installs() {
  /usr/bin/python3 -m venv --clear venv
  venv/bin/pip install "$1"
  venv/bin/python - <<'END'
import lorank, numpy, scipy.sparse
blocks = scipy.sparse.csr_matrix(numpy.kron(numpy.eye(2), 1 - numpy.eye(20)))
assert lorank.PLSA(2).fit(blocks).transform(blocks).max(axis=1).min() > 0.8
model = lorank.BPR(factors=4)
model.fit(blocks, show_progress=False)
assert model.recommend(3, blocks[3], N=1)[0][0] == 3
END
}

wheel_installs() {
  /usr/bin/python3 -m venv builder
  builder/bin/pip wheel --no-deps ./source
  pip_installs ./lorank-*.whl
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
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$work"
  check 'a meson dist archive, installed' archive_installs
  check 'pkg-config' pkg_config_finds_it
  check 'CMake' cmake_finds_it
  check 'a Meson subproject' is_a_subproject
  check 'a wheel' wheel_installs
  check 'pip from git' pip_installs "git+file://$root"
  check 'no Highway' missing_is_named libhwy-dev
  check 'no xsimd' missing_is_named libxsimd-dev -Dsimd=xsimd
}
