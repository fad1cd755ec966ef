"""What `cmake --install` and the .deb leave, used from outside the checkout."""

import os
import re
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from harness import RELEASE, ROOT, require_program, vivace

PROGRAM = Path(__file__).with_name("uses_libraries.c")
PROJECT = f"""
cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(Vivace REQUIRED COMPONENTS trace)
add_executable(app "{PROGRAM}")
target_link_libraries(app PRIVATE Vivace::trace Vivace::field)
if(NOT TARGET Vivace::native)
  message(FATAL_ERROR "no Vivace::native")
endif()
"""


def run(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def check_commands(prefix, trace):
    installed = dict(build=prefix / "bin", cwd=trace.parent)
    assert "LoadCatalog" in vivace("analyze", trace, **installed).stdout
    for name in re.findall(r"^  (\w+)", vivace("--help", **installed).stdout, re.M):
        assert vivace(name, "--help", **installed).stdout.startswith("usage: vivace")
    assert "50000000" in run(prefix / "bin/vivace-tp", "-Q", "SELECT dur FROM slice", trace)
    assert (
        "vivace/Trace.class" in zipfile.ZipFile(prefix / "lib/vivace/vivace-runtime.jar").namelist()
    )


def check_program(program, trace, **options):
    run(program, trace, trace.with_name("out.db"), **options)
    with closing(sqlite3.connect(trace.with_name("out.db"))) as database:
        assert database.execute("SELECT name FROM slice").fetchall() == [("LoadCatalog",)]


def test_commands_find_their_parts(prefix, trace):
    check_commands(prefix, trace)
    (trace.parent / "vivace").symlink_to(prefix / "bin/vivace")
    assert "usage" in vivace("record", "--help", build=trace.parent).stdout


def test_libraries_through_cmake(prefix, trace, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    run("cmake", "-GNinja", "-S", tmp_path, "-B", tmp_path / "out", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "out")
    check_program(tmp_path / "out/app", trace)


def test_libraries_through_pkg_config(prefix, trace, tmp_path):
    folder = next(prefix.rglob("pkgconfig"))
    env = {**os.environ, "PKG_CONFIG_PATH": str(folder), "LD_LIBRARY_PATH": str(folder.parent)}
    options = run("pkg-config", "--cflags", "--libs", "vivace-trace", "vivace-field", env=env)
    run("cc", "-Wall", "-Werror", PROGRAM, *options.split(), "-o", tmp_path / "app")
    check_program(tmp_path / "app", trace, env=env)


def test_units_name_the_prefix(prefix):
    units = list((prefix / "lib/systemd/system").iterdir())
    assert units
    for unit in units:
        assert f"ExecStart={prefix.with_name('first')}/bin/vivace " in unit.read_text()


@pytest.mark.heavy
def test_systemd_accepts_the_units(prefix, tmp_path):
    for unit in (prefix / "lib/systemd/system").iterdir():
        (tmp_path / unit.name).write_text(unit.read_text().replace("/first/", "/moved/"))
    command = [require_program("systemd-analyze"), "verify", "--man=no", *tmp_path.iterdir()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "vivace" in done.stderr) == (0, False), done.stderr


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    require_program("dpkg-shlibdeps")
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", RELEASE / "CPackConfig.cmake", "-B", folder)
    return next(folder.glob("*.deb"))


@pytest.mark.heavy
def test_deb_works_where_it_is_unpacked(deb, trace, tmp_path):
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    check_commands(tmp_path / "root/usr", trace)
    for unit in (tmp_path / "root/lib/systemd/system").iterdir():
        assert "ExecStart=/usr/bin/vivace " in unit.read_text()


@pytest.mark.heavy
def test_deb_depends_on_what_is_opened_on_first_use(deb):
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.c"))
    opened = set(re.findall(r'vv_library_load\("(lib\w+)\.so', sources))
    depends = run("dpkg-deb", "--field", deb, "Depends")
    assert opened and opened <= set(re.findall(r"lib[a-z]+", depends))


@pytest.mark.heavy
def test_deb_passes_lintian(deb):
    command = [require_program("lintian"), "--fail-on", "error,warning", deb]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
