"""pip installs the package and the command, and both work away from the checkout."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from harness import ROOT

pytestmark = pytest.mark.heavy

USE = "import json, sys, vivace; print(json.dumps(vivace.TraceProcessor(sys.argv[1]).analyze()))"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=3600, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def new_environment(folder):
    run(sys.executable, "-m", "venv", folder)
    return folder / "bin"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as one commit, so that changes count before they are committed."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    author = "-c", "user.name=test", "-c", "user.email=test@example.com"
    for step in ["init"], ["add", "."], [*author, "commit", "-m", "All"]:
        run("git", *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def from_git(repository, tmp_path_factory):
    """One build serves both ways: pip keeps the wheel that it makes of a commit in its cache."""
    folder = tmp_path_factory.mktemp("git")
    programs = new_environment(folder / "venv")
    commit = run("git", "rev-parse", "HEAD", cwd=repository).strip()
    url = f"git+file://{repository}@{commit}"
    environment = os.environ | {"PIP_CACHE_DIR": str(folder / "cache")}
    environment.pop("PIP_NO_CACHE_DIR", None)
    if shutil.which("ccache"):  # with the relative paths of ./dev build, its objects serve again
        environment |= {"CMAKE_C_COMPILER_LAUNCHER": "ccache", "SKBUILD_BUILD_DIR": "build"}
        environment |= {"CCACHE_BASEDIR": str(folder), "TMPDIR": str(folder)}
    run(programs / "pip", "install", url, env=environment)
    run(programs / "pip", "wheel", "--wheel-dir", folder, url, env=environment)
    (wheel,) = folder.glob("*.whl")
    return programs, wheel


def check_installation(programs, trace, folder):
    options = dict(cwd=folder, env={"PATH": f"{programs}:/usr/bin:/bin"})
    report = json.loads(run("vivace", "analyze", trace, "--format", "json", **options))
    assert report["startups"][0]["dur_ns"] == 95_000_000
    assert json.loads(run("python", "-c", USE, trace, **options)) == report
    for name in "record", "daemon", "field", "server", "instrument":
        assert name in run("vivace", name, "--help", **options)
    (package,) = programs.parent.glob("lib/*/site-packages/vivace")
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()


def test_from_a_git_url(from_git, trace, tmp_path):
    check_installation(from_git[0], trace, tmp_path)


def test_from_a_wheel(from_git, trace, tmp_path):
    programs, wheel = new_environment(tmp_path / "venv"), from_git[1]
    assert "-cp311-abi3-" in wheel.name
    run(programs / "pip", "install", "--no-index", wheel)
    check_installation(programs, trace, tmp_path)

    script = "import vivace; vivace.TraceProcessor().query('SELECT 1').as_pandas_dataframe()"
    done = subprocess.run([programs / "python", "-c", script], capture_output=True)
    assert b"run `pip install pandas`" in done.stderr


def test_a_missing_library_is_named_by_its_package(repository, tmp_path):
    """pkg-config is shown every library but two."""
    for folder in run("pkg-config", "--variable=pc_path", "pkg-config").strip().split(":"):
        if os.path.isdir(folder):
            hidden = shutil.ignore_patterns("libisal.pc", "libsodium.pc")
            shutil.copytree(folder, tmp_path / "pc", ignore=hidden, dirs_exist_ok=True)
    done = subprocess.run(
        [sys.executable, "-m", "pip", "wheel", repository],
        cwd=tmp_path,
        env=os.environ | {"PKG_CONFIG_LIBDIR": str(tmp_path / "pc")},
        capture_output=True,
        text=True,
    )
    message = " ".join(done.stderr.split())
    assert done.returncode and "apt-get install libisal-dev libsodium-dev To" in message
    assert "-C cmake.define.VIVACE_FIELD=OFF" in message
