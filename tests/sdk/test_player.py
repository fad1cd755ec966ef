import pytest
from harness import RELEASE, ROOT, parse_csv, vivace

from sdk import App, assert_sound, column, rows

EXAMPLE = ROOT / "examples/player"
PUBLISHED = ROOT / "../shared/articles"
FRAMES = 35


@pytest.fixture
def player(tmp_path):
    return App([RELEASE / "player"], tmp_path)


def run_file(trace, path):
    return parse_csv(vivace("query", "-f", path, trace).stdout)


def test_each_frame_has_its_phases_its_flow_and_its_request(player):
    player.run(FRAMES)
    assert_sound(player.trace)
    frames = run_file(player.trace, EXAMPLE / "frames.sql")
    assert [frame[0] for frame in frames] == list(range(FRAMES))
    for frame, decode, upload, submit, latency in frames:
        assert decode >= (25 if frame == 29 else 2) and upload >= 0.7 and submit >= 0.3
        assert latency >= decode + upload + submit - 0.2
    sql = """SELECT a.name, b.name, COUNT(*) FROM flow
             JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in
             WHERE EXTRACT_ARG(a.arg_set_id, 'debug.frame_id')
                 = EXTRACT_ARG(b.arg_set_id, 'debug.frame_id') GROUP BY 1, 2 ORDER BY MIN(a.ts)"""
    assert rows(player.trace, sql) == [
        ("EnqueueFrame", "DecodeFrame", FRAMES),
        ("DecodeFrame", "UploadTexture", FRAMES),
        ("UploadTexture", "RenderSubmit", FRAMES),
    ]
    sql = "SELECT COUNT(*) FROM process_slice WHERE name = 'Request' AND depth = 0 AND dur >= 3e6"
    assert column(player.trace, sql) == [FRAMES]
    assert column(player.trace, "SELECT MIN(dur) >= 5e6 FROM slice WHERE name GLOB 'Wait*'") == [1]


def test_the_flight_recorder_stops_after_the_slow_frame(player):
    player.run(600, config=(EXAMPLE / "jank.pbtxt").read_text())
    assert 29 <= run_file(player.trace, EXAMPLE / "frames.sql")[-1][0] < 599


def test_the_published_queries(player):
    if not PUBLISHED.exists():
        pytest.skip("needs the shared queries")
    player.run(FRAMES, config=(PUBLISHED / "configs/categories.pbtxt").read_text())
    found = {path.stem: run_file(player.trace, path) for path in PUBLISHED.glob("sql/*.sql")}
    assert found["health"] == []
    assert sorted(row[:4] for row in found["by_name"]) == [
        ("com.example.app", "RenderThread", "RenderScene", FRAMES),
        ("com.example.app", "RenderThread", "UploadTexture", FRAMES),
        ("com.example.app", "decoder-1", "DecodeFrame", FRAMES),
    ]
    assert sorted((row[5], row[2]) for row in found["events"]) == [
        (frame, name)
        for frame in range(FRAMES)
        for name in ("DecodeFrame", "RenderScene", "UploadTexture")
    ]
    assert [(row[3], row[4], row[-1]) for row in found["evidence_grade"]] == [
        (frame, name, "complete")
        for frame in range(FRAMES)
        for name in ("DecodeFrame", "UploadTexture", "RenderSubmit")
    ]
