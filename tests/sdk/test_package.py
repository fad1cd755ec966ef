"""The ways in which an app takes the SDK, and what it costs."""

import os
import re
import shutil
import subprocess

import pytest
from harness import RELEASE, ROOT, require_program

from sdk import AMALGAMATION, PROGRAMS, App, assert_sound, column, compile_c, rows

STATIC = [f"-I{ROOT}/include", RELEASE / "libvivace.a"]


@pytest.fixture
def first_page(tmp_path):
    """The first program of the manual."""
    code = re.search(r"```c file=app.c\n(.*?)```", (ROOT / "docs/sdk.md").read_text(), re.S)[1]
    (tmp_path / "app.c").write_text(code)
    return tmp_path / "app.c"


def check_first_page(program, **variables):
    app = App([program], program.parent)
    app.run(**variables)
    assert_sound(app.trace)
    sql = "SELECT name, EXTRACT_ARG(arg_set_id, 'debug.codec') FROM slice ORDER BY ts"
    assert rows(app.trace, sql) == [("DecodeFrame", "h264"), ("Parse", None)]


def test_the_first_page_adds_at_most_150_kb_and_needs_only_libc(first_page, tmp_path):
    traced = compile_c(tmp_path / "traced", "-O2", "-s", first_page, *STATIC)
    check_first_page(traced)
    plain = compile_c(tmp_path / "plain", "-O2", "-s", first_page, STATIC[0], "-DVIVACE_DISABLE")
    assert traced.stat().st_size - plain.stat().st_size <= 150_000
    for binary in (traced, RELEASE / "libvivace.so"):
        dynamic = subprocess.check_output(["readelf", "-d", binary], text=True)
        needed = re.findall(r"Shared library: \[(lib\w+)", dynamic)
        assert "libc" in needed and set(needed) <= {"libc", "libpthread"}


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=pytest.mark.heavy)])
def test_the_amalgamation(first_page, tmp_path, compiler):
    for name in ("vivace.c", "vivace.h"):
        shutil.copy(AMALGAMATION / name, tmp_path)
    sources = [f"-I{tmp_path}", first_page, tmp_path / "vivace.c"]
    check_first_page(compile_c(tmp_path / "app", "-std=c11", *sources, compiler=compiler))


def test_an_installed_copy_through_cmake_and_pkg_config(first_page, tmp_path):
    def run(*command, **options):
        return subprocess.check_output(command, text=True, cwd=tmp_path, **options)

    run("cmake", "--install", RELEASE, "--component", "sdk", "--prefix", tmp_path / "elsewhere")
    prefix = (tmp_path / "elsewhere").rename(tmp_path / "moved")
    run("cmake", "-S", ROOT / "examples/player", "-B", "player", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", "player")
    player = App([tmp_path / "player/player"], tmp_path)
    player.run(2)
    assert column(player.trace, "SELECT COUNT(*) FROM slice WHERE name = 'DecodeFrame'") == [2]

    folder = next(prefix.rglob("pkgconfig"))
    env = {**os.environ, "PKG_CONFIG_PATH": str(folder)}
    options = run("pkg-config", "--cflags", "--libs", "vivace", env=env).split()
    program = compile_c(tmp_path / "app", first_page, *options)
    check_first_page(program, LD_LIBRARY_PATH=str(folder.parent))


def test_cxx_keeps_temporaries_unwinds_scopes_and_traces_global_destructors(tmp_path):
    program = compile_c(
        tmp_path / "app", "-std=c++11", PROGRAMS / "app.cc", *STATIC, compiler="g++"
    )
    app = App([program], tmp_path)
    app.run()
    sql = (
        "SELECT name, depth, dur > 0, EXTRACT_ARG(arg_set_id, 'debug.text') FROM slice ORDER BY ts"
    )
    assert rows(app.trace, sql) == [
        ("throws", 0, 1, "x" * 100),
        ("caught", 0, 0, None),
        ("destroyed", 0, 0, None),
    ]
    assert column(app.trace, "SELECT value FROM counter") == [2.5]


@pytest.mark.parametrize("optimisation", ["-O0", "-O2"])
def test_compiled_out_it_needs_no_library(tmp_path, optimisation):
    options = [optimisation, "-DVIVACE_DISABLE", STATIC[0]]
    scenarios = [PROGRAMS / "scenario.c", *PROGRAMS.glob("*_scenarios.c")]
    in_c = compile_c(tmp_path / "c", *options, "-Wno-unused", *scenarios)
    in_cxx = compile_c(tmp_path / "cxx", *options, PROGRAMS / "app.cc", compiler="g++")
    player = compile_c(tmp_path / "player", *options, ROOT / "examples/player/player.c")
    assert App([in_c], tmp_path).run("categories") == []
    for program in (in_c, in_cxx, player):
        assert " vv_" not in subprocess.check_output(
            [require_program("nm"), "-u", program], text=True
        )
    assert b"DecodeFrame" not in player.read_bytes()
    assert not list(tmp_path.glob("*.pftrace*"))
