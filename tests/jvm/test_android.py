"""The AAR's classes without the native library, over a stand-in for android.os.Trace."""

import pytest
from harness import RELEASE, ROOT

from jvm import PROGRAMS, java, javac, read_zip


@pytest.fixture(scope="module")
def atrace(probed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("android")
    javac(
        folder,
        [PROGRAMS / "android/os/Trace.java", ROOT / "jvm/android/stubs/android/os/Build.java"],
    )
    (folder / "classes.jar").write_bytes(
        read_zip(RELEASE / "jvm/vivace-runtime.aar")["classes.jar"]
    )

    def events(api, *arguments):
        class_path = [probed, folder, folder / "classes.jar"]
        lines = java(class_path, f"-Dandroid.api={api}", *arguments).stderr.splitlines()
        assert sum(line.startswith("B|") for line in lines) == lines.count("E|")
        return lines

    return events


@pytest.mark.parametrize("api", [21, 28, 30, 34])
def test_release_builds_are_traced_on_every_version(api, atrace):
    events = atrace(api, "app.ByHand")
    assert events[0] == "B|app.ByHand.main"
    assert "B|Main Thread Join" in events
    assert ("C|Queue|3" in events) == (api >= 29)
    leak = events.index("B|app.ByHand.leak")
    assert events[leak + 1 : leak + 6] == [
        "B|Leaked", "E|", "E|", "B|app.ByHand.closeLate", "B|app.Exits.after",
    ]  # fmt: skip


def test_long_names_fit_and_stay_distinct(atrace):
    names = [line[2:] for line in atrace(34, "app.LongNames") if line.startswith("B|")]
    assert [len(name) for name in names[1:]] == [127] * 4
    assert len(set(names)) == 5
    assert names[1].endswith(".provideTheRepositoryOfTheUserAccountSettingsScreenA")


def test_depth_limit(atrace):
    assert (
        atrace(34, "-Dvivace.max-depth=5", "app.Depths", "100").count("B|app.Depths.descend") == 4
    )
