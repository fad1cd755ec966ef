import json
import subprocess

import pytest
from harness import RELEASE, ROOT, require_program, vivace

DICTIONARY = ROOT / "examples/player/phases.json"
APP = """
#include "phases.h"
int main(void) {
  vv_init(NULL);
  { PLAYER_DECODE_FRAME(1, 7, 42, CODEC, PLAYER_ARG_WIDTH(640)); }
  PLAYER_BEGIN_UPLOAD_TEXTURE(1, 7, 42, 4096);
  PLAYER_END_UPLOAD_TEXTURE();
  PLAYER_RENDER_SUBMIT(1, 7, 42, 2);
}
"""


@pytest.fixture
def edited(tmp_path):
    def write(old, new):
        assert old in DICTIONARY.read_text()
        path = tmp_path / "edited.json"
        path.write_text(DICTIONARY.read_text().replace(old, new))
        return path

    return write


def compile_app(folder, dictionary, codec='"h264"'):
    (folder / "phases.h").write_text(vivace("dictionary", dictionary, "--header").stdout)
    (folder / "app.c").write_text(APP.replace("CODEC", codec))
    command = [require_program("cc"), "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/include", "app.c"]
    command += [RELEASE / "libvivace.a", "-pthread", "-o", "app"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_macros_write_a_frame_that_the_dictionary_finds_complete(tmp_path, edited):
    dictionary = edited('"camera"', r'"a \"b\" \\ ??/ {text}"')
    assert compile_app(tmp_path, dictionary).stderr == ""
    subprocess.run([tmp_path / "app"], env={"VIVACE_OUTPUT": tmp_path / "trace"}, check=True)
    done = vivace("check", tmp_path / "trace", "--dictionary", dictionary, "--format=json")
    result = json.loads(done.stdout)
    assert result["complete"][0]["identity"] == dict(session_id="1", stream_id="7", frame_id="42")
    assert (result["metrics"]["upload_bytes"], result["warnings"]) == (4096, [])


def test_an_argument_of_the_wrong_type_does_not_compile(tmp_path):
    assert "player_string_" in compile_app(tmp_path, DICTIONARY, codec="264").stderr


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("UploadTexture", "UploadImage", "the event UploadTexture was renamed or removed"),
        ('"codec"', '"format"', "the argument codec of DecodeFrame was renamed or removed"),
        ('["width", "height"]', '["width"]', "the argument height of DecodeFrame"),
        ('"bytes"', '"KiB"', "the unit of texture_bytes changed from bytes to KiB"),
        ('"stream_id", "codec"]', '"stream_id", "codec", "width"]', "width of DecodeFrame became"),
        ('"sum"', '"mean"', "the statistic of upload_bytes changed from sum to mean"),
        ('["session_id", "stream_id", ', '["stream_id", ', "the identity of frame changed"),
    ],
)
def test_a_change_of_meaning_needs_a_new_version(edited, old, new, complaint):
    later = edited(old, new)
    assert complaint in vivace("dictionary", later, "--previous", DICTIONARY, status=1).stdout
    later.write_text(later.read_text().replace('version": 1', 'version": 2'))
    assert vivace("dictionary", later, "--previous", DICTIONARY).stdout == ""


def test_an_addition_needs_none(edited):
    later = edited('["producer"]', '["producer", "width"]')
    assert vivace("dictionary", later, "--previous", DICTIONARY).stdout == ""


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"phase": "decode",', '"phase": "decode"', "line 40"),
        ('"sampling": "only', '"samplng": "only', "unknown field events[3].samplng"),
        ('["producer"]', '["maker"]', "WaitForBuffer uses 'maker', which is not among"),
        ('"type": "uint"', '"type": "long"', "'long' is none of int, uint, real, bool, string"),
        ('"of": "texture_bytes"', '"of": "frame_id"', "an id and not an amount"),
        ('["WaitForBuffer"]', '["Wait"]', "required_phases[0] of 'request'"),
        ('"event_name": "UploadTexture"', '"event_name": "DecodeFrame"', "is there twice"),
        ("WaitForBuffer", "decode.frame", "both become the macro PLAYER_DECODE_FRAME"),
    ],
)
def test_a_mistake_is_named(edited, old, new, cause):
    assert cause in vivace("dictionary", edited(old, new), "--header", status=2).stderr
