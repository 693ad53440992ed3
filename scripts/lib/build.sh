# Sourced by the scripts: where things are, and how a preset is built.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${PDESC_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pdesc}
driver=$cache/venvs/driver/bin # The tests' Python, with the linters and nanobind.
with_python=(-DPDESC_BUILD_PYTHON=ON -DPython_EXECUTABLE="$driver/python")
zig=("$cache/venvs/optional/zig/bin/python" -m ziglang c++)
source "$root/scripts/lib/packages.sh"

# With relative paths, another checkout gets the same cache hits.
export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# configure PRESET [CMAKE OPTION...]
configure() {
  cmake -S "$root" --preset "$@" -DPDESC_WARNINGS_AS_ERRORS="${CI:-OFF}" >/dev/null
}

# need_conda FOLDER PACKAGE...: an environment from conda-forge.
need_conda() {
  [[ ! -e $1/conda-meta/history ]] || return 0
  command -v micromamba >/dev/null || { echo "Install micromamba first." >&2; exit 2; }
  micromamba create --quiet --yes --prefix "$1" --channel conda-forge "${@:2}"
}

# need_environment NAME: a virtual environment made from tests/interop/requirements/NAME.txt.
# A first line such as "# python=3.10" asks for that Python, from conda-forge. One that is
# "# no-deps" installs only what is listed.
need_environment() {
  local folder=$cache/venvs/$1 requirements=$root/tests/interop/requirements/$1.txt
  cmp -s "$requirements" "$folder/requirements.txt" && return
  need_packages python3-venv=python3
  echo "Installing with pip, into $folder: $(grep -v '^#' "$requirements" | xargs)" >&2
  rm -rf "$folder"
  if [[ $(head -n 1 "$requirements") =~ python=[0-9.]+ ]]; then
    need_conda "$folder" "${BASH_REMATCH[0]}" pip
  else
    "${PDESC_PYTHON:-python3}" -m venv "$folder"
  fi
  local options=(--quiet --disable-pip-version-check)
  [[ $(head -n 1 "$requirements") != "# no-deps" ]] || options+=(--no-deps)
  "$folder/bin/pip" install "${options[@]}" -r "$requirements"
  cp "$requirements" "$folder/requirements.txt"
}
