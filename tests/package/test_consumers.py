"""Each way in, from outside the checkout."""

import os
import re
import shlex
import shutil
from pathlib import Path

from helpers import ROOT, install_snippet, run


def assert_demo_works(executable):
    assert "Out=y = relu(X=xw)" in run(executable, "made/model.pdmodel")


def build_demo_with(snippet, *options):
    shutil.copy(ROOT / "examples/demo.cc", ".")
    start = (
        "cmake_minimum_required(VERSION 3.22)\nproject(consumer CXX)\nadd_executable(app demo.cc)\n"
    )
    Path("CMakeLists.txt").write_text(start + install_snippet(snippet))
    environment = {**os.environ, "CCACHE_BASEDIR": os.getcwd()}
    run("cmake", "-S", ".", "-B", "build", "-G", "Ninja", *options, env=environment)
    run("cmake", "--build", "build", env=environment)
    assert_demo_works("build/app")


def test_find_package(prefix):
    build_demo_with("find_package", f"-DCMAKE_PREFIX_PATH={prefix}")
    assert "no errors" in run(prefix / "bin/pdesc", "check", "made")


def test_pkg_config_links_into_a_shared_object_too(prefix):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(next(prefix.rglob("pkgconfig")))}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "pdesc", env=environment))
    run("c++", "-std=c++20", "-fPIC", "-c", ROOT / "examples/demo.cc", "-o", "demo.o", *flags)
    run("c++", "-shared", "demo.o", "-o", "demo.so", *flags)
    run("c++", "demo.o", "-o", "demo", *flags)
    assert_demo_works("./demo")


def test_fetch_content_builds_the_library_alone(origin):
    build_demo_with("include(FetchContent)", f"-DPDESC_URL={origin.as_uri()}")
    assert "unit_tests" not in run("ninja", "-C", "build", "-t", "targets", "all")
    assert not re.search(
        "LibArchive_|ZLIB_|FLATC|PDESC_DAGRE", Path("build/CMakeCache.txt").read_text()
    )
