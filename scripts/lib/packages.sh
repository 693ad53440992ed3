# Sourced by the scripts. Installs Debian or Ubuntu packages; elsewhere, lists what is missing.

# Each entry is PACKAGE=PROOF: a command or a header whose presence shows that it is installed.
build_packages=(
  g++=c++ cmake=cmake ninja-build=ninja ccache=ccache pkg-config=pkg-config
  protobuf-compiler=protoc libprotobuf-dev=google/protobuf/arena.h
  libabsl-dev=absl/status/statusor.h libgoogle-glog-dev=glog/logging.h
  libsimdjson-dev=simdjson.h libprotozero-dev=protozero/pbf_reader.hpp
  libxxhash-dev=xxhash.h libcli11-dev=CLI/CLI.hpp libutfcpp-dev=utf8cpp/utf8.h
  libfp16-dev=fp16.h libutf8proc-dev=utf8proc.h nlohmann-json3-dev=nlohmann/json.hpp
  libyaml-dev=yaml.h libflatbuffers-dev=flatbuffers/flatbuffers.h flatbuffers-compiler=flatc
  libarchive-dev=archive.h zlib1g-dev=zlib.h libbz2-dev=bzlib.h liblzma-dev=lzma.h
  libzstd-dev=zstd.h nettle-dev=nettle/aes.h node-dagre-layout=node
)
test_packages=(
  libgtest-dev=gtest/gtest.h libgmock-dev=gmock/gmock.h librapidcheck-dev=rapidcheck.h
  python3-dev=python3 git=git graphviz=dot zsh=zsh fish=fish universal-ctags=ctags
  time=/usr/bin/time
)
browser_packages=(
  chromium=chromium fonts-dejavu-core=fc-list
)
mingw_packages=(
  g++-mingw-w64-x86-64-posix=x86_64-w64-mingw32-g++-posix
)
benchmark_packages=(
  libbenchmark-dev=benchmark/benchmark.h
)
clang_packages=(
  clang-16=clang++-16 clang-tidy-16=clang-tidy-16 clang-format-16=clang-format-16
  libclang-rt-16-dev=clang++-16
)

has_package() {
  local package=${1%%=*} proof=${1#*=}
  if command -v apt-get >/dev/null; then
    [[ $(dpkg-query -W -f='${Status}' "$package" 2>/dev/null) == *"ok installed" ]]
  elif [[ $proof == *.h* ]]; then
    printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$proof" | "${CXX:-c++}" -E -x c++ - &>/dev/null
  else
    command -v "$proof" >/dev/null
  fi
}

need_packages() {
  local entry missing=() as_root=()
  for entry in "$@"; do has_package "$entry" || missing+=("${entry%%=*}"); done
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "Install these first (the names are Debian's): ${missing[*]}" >&2
    exit 2
  fi
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing with apt-get: ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}
