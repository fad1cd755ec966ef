"""What `vivace instrument` does with files, good and bad."""

import io
import shutil
import zipfile

import pytest
from harness import RELEASE, vivace

from jvm import RUNTIME, instrument, java, read_folder, read_zip, run, write_zip

PROBE = b"vivace/runtime/Probe"


@pytest.fixture
def exits(classes):
    return (classes / "app/Exits.class").read_bytes()


def test_output_is_deterministic_and_never_instrumented_twice(classes, tmp_path):
    jar = write_zip(tmp_path / "my äpp.jar", {**read_folder(classes), "notes.txt": "kept"})
    first, second, again = (tmp_path / name for name in ("1.jar", "2.jar", "again.jar"))
    instrument(jar, first, env={"TZ": "UTC", "PATH": "/usr/bin"})
    instrument(jar, second, env={"TZ": "Asia/Tokyo", "PATH": "/usr/bin"})
    assert "had probes already" in instrument(first, again).stdout
    assert first.read_bytes() == second.read_bytes() == again.read_bytes()
    assert list(read_zip(first)) == list(read_zip(jar))
    assert read_zip(first)["notes.txt"] == b"kept"
    assert PROBE in read_zip(first)["app/Exits.class"]


def test_a_jar_can_be_its_own_output(exits, tmp_path):
    jar = write_zip(tmp_path / "app.jar", {"app/Exits.class": exits})
    instrument(jar, jar)
    assert PROBE in read_zip(jar)["app/Exits.class"]
    assert list(tmp_path.iterdir()) == [jar]


@pytest.mark.parametrize("kind", ["empty", "runtime"])
def test_a_jar_with_nothing_to_trace_is_copied(kind, tmp_path):
    jar = write_zip(tmp_path / "empty.jar", {}) if kind == "empty" else RUNTIME
    assert "nothing in" in instrument(jar, tmp_path / "out.jar").stderr
    assert (tmp_path / "out.jar").read_bytes() == jar.read_bytes()


def test_a_second_run_into_a_folder_drops_deleted_classes(classes, probed, tmp_path):
    source = shutil.copytree(classes, tmp_path / "in")
    instrument(source, tmp_path / "out")
    (source / "app/Depths.class").unlink()
    instrument(source, tmp_path / "out")
    expected = read_folder(probed)
    del expected["app/Depths.class"]
    assert read_folder(tmp_path / "out") == expected


def test_a_folder_of_someone_elses_files_is_not_replaced(classes, tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    assert "no earlier output" in instrument(classes, tmp_path, status=2).stderr
    assert "apart from" in instrument(classes, classes / "out", status=2).stderr
    assert read_folder(tmp_path) == {"thesis.txt": b"years of work"}


def test_a_signature_is_removed_and_the_jar_runs(exits, tmp_path):
    jar = write_zip(tmp_path / "signed.jar", {"app/Exits.class": exits})
    store = ["-keystore", tmp_path / "keys", "-storepass", "password"]
    run("keytool", "-genkeypair", *store, "-alias", "test", "-keyalg", "EC", "-dname", "CN=test")
    run("jarsigner", *store, jar, "test")
    output = tmp_path / "out.jar"
    assert f"removed the signature of {jar}" in instrument(jar, output).stderr
    assert java([output, RUNTIME], "app.Exits").stdout == java([jar], "app.Exits").stdout

    instrument(jar, output, "--include", "elsewhere")
    assert output.read_bytes() == jar.read_bytes()


def test_multi_release_jars_pass_unknown_versions_and_modules_through(exits, tmp_path):
    (tmp_path / "module-info.java").write_text("module app {}")
    run("javac", tmp_path / "module-info.java")
    untouched = {
        "META-INF/MANIFEST.MF": b"Multi-Release: true\n",
        "META-INF/versions/9/module-info.class": (tmp_path / "module-info.class").read_bytes(),
        "META-INF/versions/99/app/Exits.class": exits[:7] + bytes([143]) + b"a new format",
        "__MACOSX/app/._Exits.class": b"\0\5\26\7",
    }
    java_25 = exits[:7] + bytes([69]) + exits[8:]
    known = {"app/Exits.class": exits, "META-INF/versions/25/app/Exits.class": java_25}
    done = instrument(write_zip(tmp_path / "in.jar", untouched | known), tmp_path / "out.jar")
    assert "versions/99/app/Exits.class: unknown class version 143" in done.stderr
    files = read_zip(tmp_path / "out.jar")
    assert {name: files[name] for name in untouched} == untouched
    assert all(PROBE in files[name] and files[name][:8] == known[name][:8] for name in known)


@pytest.mark.parametrize(
    ("marker", "library"),
    [
        ("AndroidManifest.xml", "classes.jar"),
        ("AndroidManifest.xml", "libs/extra.jar"),
        ("BOOT-INF/classpath.idx", "BOOT-INF/lib/extra.jar"),
    ],
)
def test_libraries_inside_an_archive(marker, library, exits, tmp_path):
    inner = write_zip(tmp_path / "inner.jar", {"app/Exits.class": exits}).read_bytes()
    with zipfile.ZipFile(tmp_path / "in.aar", "w", zipfile.ZIP_STORED) as archive:
        for name in (marker, library, "assets/data.jar"):
            archive.writestr(name, inner)
    instrument(tmp_path / "in.aar", tmp_path / "out.aar")
    with zipfile.ZipFile(tmp_path / "out.aar") as archive:
        assert PROBE in read_zip(io.BytesIO(archive.read(library)))["app/Exits.class"]
        assert archive.getinfo(library).compress_type == zipfile.ZIP_STORED
        assert archive.read("assets/data.jar") == inner


@pytest.mark.parametrize("kept", [0, 6, 200, -30])
def test_a_corrupt_class_is_named_and_leaves_no_output(kept, exits, tmp_path):
    files = {"app/Exits.class": exits, "app/Broken.class": exits[:kept]}
    jar = write_zip(tmp_path / "in.jar", files)
    earlier = tmp_path / "out.jar"
    earlier.write_text("earlier")
    assert (
        "in.jar!/app/Broken.class: not a valid class" in instrument(jar, earlier, status=2).stderr
    )
    assert earlier.read_text() == "earlier"

    shutil.unpack_archive(jar, tmp_path / "in", "zip")
    assert "app/Broken.class" in instrument(tmp_path / "in", tmp_path / "out", status=2).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "in.jar", "out.jar"]


def test_damage_that_still_parses_is_caught_by_the_checksum(exits, tmp_path):
    jar = tmp_path / "in.jar"
    with zipfile.ZipFile(jar, "w", zipfile.ZIP_STORED) as archive:
        archive.writestr("app/Exits.class", exits)
    jar.write_bytes(jar.read_bytes().replace(b"passesOn", b"passesOf"))
    assert "Exits.class: damaged" in instrument(jar, tmp_path / "out.jar", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.jar", "-o", "out.jar"], "missing.jar: no such file"),
        (["text.jar", "-o", "out.jar"], "text.jar: not a valid jar"),
        (["text.jar"], "usage: vivace instrument"),
        (["text.jar", "-o"], "-o needs a value"),
        (["text.jar", "-o", "."], "must be a file"),
        (["text.jar", "--fast", "-o", "out.jar"], "unknown option --fast"),
        (["text.jar", "-o", "out.jar", "--rules", "none"], "none: no such file"),
    ],
)
def test_bad_usage(arguments, message, tmp_path):
    (tmp_path / "text.jar").write_text("<html>404</html>")
    done = vivace("instrument", *arguments, status=2, build=RELEASE, cwd=tmp_path)
    assert message in done.stderr
    assert not (tmp_path / "out.jar").exists()
