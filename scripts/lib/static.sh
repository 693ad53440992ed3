# Sourced by scripts/dist: compilers for other systems, and static builds of the libraries for them.

sources=$cache/sources
# Debian's sources match its protoc and flatc, and carry its fixes and a full list of licences.
declare -A source_options=(
  [libarchive]="-DZLIB_WINAPI_EXITCODE=1 -DZLIB_WINAPI_EXITCODE__TRYRUN_OUTPUT= $(printf -- '-DENABLE_%s=OFF ' ACL BZip2 CAT CNG CPIO EXPAT ICONV \
    LIBB2 LIBXML2 LZ4 LZMA OPENSSL PCREPOSIX TAR TEST WERROR XATTR ZSTD)"
  [libyaml]="-DYAML_STATIC_LIB_NAME=yaml"
  [utf8proc]=""
  [simdjson]="-DSIMDJSON_ENABLE_THREADS=OFF"
  # Asking for the user's name would load another machine's libraries into a static program.
  [google-glog]="-DHAVE_PWD_H=OFF $(printf -- '-DWITH_%s=OFF ' GFLAGS GTEST SYMBOLIZE UNWIND)"
  [abseil]="-DABSL_PROPAGATE_CXX_STD=ON -DCMAKE_CXX_STANDARD=20"
  [protobuf]="$(printf -- '-Dprotobuf_%s=OFF ' BUILD_PROTOC_BINARIES BUILD_TESTS WITH_ZLIB)"
)
source_order=(zlib libarchive libyaml utf8proc simdjson google-glog abseil protobuf)
# These serve every system as they are.
header_packages=(
  libprotozero-dev libxxhash-dev libcli11-dev libutfcpp-dev libfp16-dev nlohmann-json3-dev
  libflatbuffers-dev
)

# With package lists of its own, so that apt's settings stay as they are.
need_sources() {
  [[ ! -e $sources/complete ]] || return 0
  need_packages dpkg-dev=dpkg-source
  rm -rf "$sources"
  mkdir -p "$sources/lists/partial"
  local apt=(apt-get -qq -o Dir::Etc::SourceList="$sources/list" -o Dir::Etc::SourceParts=-
    -o Dir::State::Lists="$sources/lists" -o Dir::Cache="$sources" -o APT::Sandbox::User=root)
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Label: Debian' |
    sort -u >"$sources/list"
  "${apt[@]}" update
  for name in "${source_order[@]}"; do
    (cd "$sources" && "${apt[@]}" source --only-source --download-only "$name" &&
      dpkg-source --extract --no-check "$name"_*.dsc "$name") >/dev/null
  done
  touch "$sources/complete"
}

# use_toolchain NAME: builds its libraries. Sets `prefix`, where they are, `toolchain`, a file for
# CMake, and `tools`, the start of its programs' names.
use_toolchain() {
  local system=Linux processor=x86_64 ending=""
  case $1 in
    glibc-2.28)
      need_conda "$cache/conda-gcc" gxx_linux-64=14 sysroot_linux-64=2.28
      # It would have each program look for libraries in this machine's cache.
      sed -i -E 's/-rpath [^ }]+//' "$cache"/conda-gcc/lib/gcc/*/*/specs
      tools=$cache/conda-gcc/bin/x86_64-conda-linux-gnu ;;
    aarch64)
      need_packages g++-aarch64-linux-gnu=aarch64-linux-gnu-g++
      processor=aarch64 tools=aarch64-linux-gnu ;;
    mingw)
      need_packages "${mingw_packages[@]}"
      system=Windows tools=x86_64-w64-mingw32 ending=-posix ;;
  esac
  prefix=$cache/static/$1 toolchain=$cache/static/$1.cmake
  mkdir -p "$prefix"
  cat >"$toolchain.new" <<END
set(CMAKE_SYSTEM_NAME $system)
set(CMAKE_SYSTEM_PROCESSOR $processor)
set(CMAKE_C_COMPILER "$tools-gcc$ending")
set(CMAKE_CXX_COMPILER "$tools-g++$ending")
set(CMAKE_C_FLAGS_INIT "-ffunction-sections -ffile-prefix-map=$sources=.")
set(CMAKE_CXX_FLAGS_INIT "\${CMAKE_C_FLAGS_INIT} -ffile-prefix-map=$prefix=. -DUTF8PROC_STATIC")
set(CMAKE_C_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "")
set(CMAKE_FIND_ROOT_PATH "$prefix")
set(CMAKE_PREFIX_PATH "$prefix")
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
END
  cmp -s "$toolchain.new" "$toolchain" || cp "$toolchain.new" "$toolchain"
  need_static_libraries
}

# copy_headers PREFIX. The other compilers must not see /usr/include, which has this system's libc.
copy_headers() {
  dpkg-query --listfiles "${header_packages[@]}" |
    sed -nE 's,^/usr/((include|share/cmake|lib/cmake)/.+\.[a-z]+)$,\1,p' |
    (cd /usr && xargs cp --parents --preserve=timestamps --target-directory="$1")
}

# Its CMake file needs one that Debian leaves out.
install_zlib() {
  mkdir -p "$prefix/build/zlib" "$prefix/lib" && cd "$prefix/build/zlib"
  "$tools-gcc" -O2 -fPIC -DHAVE_UNISTD_H -c "$sources"/zlib/*.c
  "$tools-ar" rcs "$prefix/lib/libz.a" ./*.o
  cp "$sources"/zlib/{zconf.h,zlib.h} "$prefix/include"
}

install_with_cmake() {
  local build=$prefix/build/$1
  # shellcheck disable=SC2086
  cmake -S "$sources/$1" -B "$build" -G Ninja --toolchain "$toolchain" -Wno-dev --no-warn-unused-cli \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="$prefix" -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS=OFF -DBUILD_TESTING=OFF \
    ${source_options[$1]}
  cmake --build "$build" --target install
  [[ ! -e $prefix/lib/libarchive_static.a ]] || mv "$prefix"/lib/libarchive{_static,}.a
  rm -f "$prefix"/lib/{*.so,*.so.*,*.dll.a} "$prefix"/bin/*.dll # libarchive makes both kinds.
}

need_static_libraries() {
  need_sources
  copy_headers "$prefix"
  mkdir -p "$prefix/licenses"
  for name in "${header_packages[@]}" node-dagre-layout; do
    cp "/usr/share/doc/$name/copyright" "$prefix/licenses/${name%-dev}"
  done
  cp /usr/share/common-licenses/Apache-2.0 "$prefix/licenses" # The others refer to it.
  for name in "${source_order[@]}"; do
    [[ ! -e $prefix/licenses/$name ]] || continue
    echo "Building $name, with its log in $prefix/$name.log" >&2
    (if [[ $name == zlib ]]; then install_zlib; else install_with_cmake "$name"; fi) &>"$prefix/$name.log"
    rm -rf "$prefix/build"
    cp "$sources/$name/debian/copyright" "$prefix/licenses/$name"
  done
}
