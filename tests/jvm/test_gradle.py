"""The Gradle plugin under real Gradle, and under the real Android Gradle plugin."""

import shutil
from pathlib import Path

import pytest
from harness import ROOT, require

from jvm import QUICK_START, call_tree, fetch, java_home, read_zip, run, write_zip

pytestmark = pytest.mark.heavy

PLUGIN = ROOT / "jvm/gradle-plugin"
FRAMEWORK_RESOURCES = Path("/usr/share/android-framework-res/framework-res.apk")
BUILD_TOOLS = """aapt aapt2 aidl apksigner dexdump llvm-rs-cc split-select zipalign bcc_compat lld
    lld-bin/lld arm-linux-androideabi-ld aarch64-linux-android-ld i686-linux-android-ld
    x86_64-linux-android-ld mipsel-linux-android-ld renderscript/include
    renderscript/clang-include""".split()


def gradle(project, *arguments, **options):
    folder = fetch("gradle")
    memory = f"-Dorg.gradle.jvmargs=-Xmx2g {' '.join(QUICK_START)}"
    home = ["--gradle-user-home", folder.with_name("gradle-home")]
    command = [folder / "bin/gradle", "--no-daemon", memory, *home, "--project-dir", project]
    return run("nice", *command, *arguments, timeout=1200, **options)


def test_java_and_kotlin_project_through_testkit(tmp_path):
    gradle(PLUGIN, "test", f"-Pwork={tmp_path}")
    # The inline function library.twice was compiled into greet, and so has no slice.
    assert call_tree(tmp_path / "sample/sample.pftrace") == [
        "sample.Main.main",
        " sample.GreetingKt.greet",
        *["  library.WordsKt.echo", "   kotlin.text.StringsKt__StringsJVMKt.repeat"] * 2,
        " By hand",
        " Main Thread Join",
    ]


def make_sdk(folder):
    """A stand-in for the SDK, which no package registry has: AGP brings D8, R8 and aapt2 itself."""
    require(FRAMEWORK_RESOURCES.exists(), "needs Debian's android-framework-res")
    platform, tools = folder / "platforms/android-29", folder / "build-tools/35.0.0"
    for name in BUILD_TOOLS:
        (tools / name).parent.mkdir(parents=True, exist_ok=True)
        (tools / name).touch()
    write_zip(tools / "core-lambda-stubs.jar", {})
    (tools / "source.properties").write_text("Pkg.Revision=35.0.0\n")

    platform.mkdir(parents=True)
    (platform / "source.properties").write_text("Pkg.Revision=1\nAndroidVersion.ApiLevel=29\n")
    (platform / "build.prop").write_text("ro.build.version.sdk=29\n")
    resources = read_zip(FRAMEWORK_RESOURCES)
    files = read_zip(fetch("android") / "android.jar")
    files |= {name: resources[name] for name in ("resources.arsc", "AndroidManifest.xml")}
    for name, data in read_zip(java_home() / "jmods/java.base.jmod").items():
        if name.startswith("classes/java/"):
            files[name.removeprefix("classes/")] = data
    write_zip(platform / "android.jar", files)
    return folder


def test_android_app_gets_probes_in_chosen_variants_only(tmp_path):
    project = shutil.copytree(ROOT / "tests/jvm/android-sample", tmp_path / "sample")
    (project / "local.properties").write_text(f"sdk.dir={make_sdk(tmp_path / 'sdk')}\n")
    options = [f"-Pplugin={PLUGIN}", "-Pandroid.builder.sdkDownload=false"]
    tasks = ["packageProfile", "packageDebug"]
    gradle(project, *options, *tasks, env={"ANDROID_USER_HOME": tmp_path / "android"})

    def code(variant):
        (apk,) = (project / "build/outputs/apk" / variant).glob("*.apk")
        return b"".join(data for name, data in read_zip(apk).items() if name.endswith(".dex"))

    # R8 renamed the classes afterwards, and the slices keep the names of the source.
    for text in (b"sample/App\0", b"okio/Buffer\0", b"Lvivace/runtime/Native;"):
        assert text in code("profile")
        assert text not in code("debug")
    assert b"Lokio/Buffer;" in code("debug") and b"Lokio/Buffer;" not in code("profile")
    probed = (project / "build/intermediates/classes/profile").rglob("App.class")
    assert b"vivace/runtime/Waits" in next(probed).read_bytes()
