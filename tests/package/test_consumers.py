"""Each way in, from outside the checkout."""

import os
import shlex
import shutil
from pathlib import Path

import pytest

from helpers import BUILD, ROOT, run


def assert_demo_works(executable):
    assert "Out=y = relu(X=xw)" in run(executable, "made/model.pdmodel")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", folder)
    return folder


def test_find_package(prefix):
    shutil.copytree(ROOT / "examples", "consumer")
    run("cmake", "-S", "consumer", "-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "build")
    assert_demo_works("build/pdesc_demo")
    assert "no errors" in run(prefix / "bin/pdesc", "check", "made")


def test_pkg_config_links_into_a_shared_object_too(prefix):
    environment = {**os.environ, "PKG_CONFIG_PATH": str(next(prefix.rglob("pkgconfig")))}
    flags = shlex.split(run("pkg-config", "--cflags", "--libs", "pdesc", env=environment))
    run("c++", "-std=c++20", "-fPIC", "-c", ROOT / "examples/demo.cc", "-o", "demo.o", *flags)
    run("c++", "-shared", "demo.o", "-o", "demo.so", *flags)
    run("c++", "demo.o", "-o", "demo", *flags)
    assert_demo_works("./demo")


def test_fetch_content_builds_the_library_alone(origin):
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.22)
        project(consumer CXX)
        include(FetchContent)
        FetchContent_Declare(pdesc GIT_REPOSITORY {origin.as_uri()} GIT_TAG main)
        FetchContent_MakeAvailable(pdesc)
        add_executable(demo {origin}/examples/demo.cc)
        target_link_libraries(demo PRIVATE pdesc::pdesc)
    """)
    environment = {**os.environ, "CCACHE_BASEDIR": os.getcwd()}
    run("cmake", "-S", ".", "-B", "build", "-G", "Ninja", env=environment)
    assert "unit_tests" not in run("ninja", "-C", "build", "-t", "targets", "all")
    run("cmake", "--build", "build", env=environment)
    assert_demo_works("build/demo")
