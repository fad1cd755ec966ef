import gzip
import subprocess

import pytest
from harness import parse_csv, query, require_program, vivace
from traces import INSTANT, packet, thread_track, track_event

SCHEMA = """
syntax = "proto2";
package perfetto.protos;

message TrackEvent { extensions 1000 to max; }
message TracePacket { extensions 900 to max; }

message Request {
  enum Method { GET = 1; PUT = 2; }
  message Header { optional string name = 1; }
  optional Method method = 1;
  optional sint64 drift = 2;
  optional int32 offset = 3;
  optional float load = 4;
  optional bytes digest = 5;
  repeated Header headers = 6;
  repeated uint32 sizes = 7 [packed = true];
  optional bool cached = 8;
}
extend TrackEvent { optional Request request = 2000; }
extend TracePacket { optional Request last_request = 3000; }
"""
REQUEST = """method: PUT drift: -5 offset: -7 load: 0.5 digest: "\\001\\377" cached: true
    headers { name: "a" } headers { name: "b" } sizes: [3, 300]"""
VALUES = [
    ("cached", "true"),
    ("digest", "01ff"),
    ("drift", "-5"),
    ("headers[0].name", "a"),
    ("headers[1].name", "b"),
    ("load", "0.5"),
    ("method", "PUT"),
    ("offset", "-7"),
    ("sizes[0]", "3"),
    ("sizes[1]", "300"),
]
THREAD = thread_track(1, 10, 11)


def arguments_of(table):
    return f"SELECT key, display_value FROM {table} JOIN args USING (arg_set_id) ORDER BY key"


def values_under(root):
    return [(f"{root}.{key}", value) for key, value in VALUES]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """The path of the descriptor set, and a request that protoc encoded."""
    folder = tmp_path_factory.mktemp("schema")
    (folder / "app.proto").write_text(SCHEMA)
    protoc = [require_program("protoc"), "app.proto"]
    subprocess.run([*protoc, "--descriptor_set_out=app.desc"], cwd=folder, check=True)
    encode = [*protoc, "--encode=perfetto.protos.Request"]
    return folder / "app.desc", subprocess.check_output(encode, cwd=folder, input=REQUEST.encode())


def described(path):
    return packet(f72=dict(f1=path.read_bytes()))


@pytest.mark.parametrize("place", ["before", "after", "gzipped"])
def test_typed_fields_become_arguments_wherever_their_descriptor_is(compiled, place):
    descriptors, request = compiled
    event = THREAD + track_event(5, 1, INSTANT, "fetch", f2000=request)
    trace = {
        "before": described(descriptors) + event,
        "after": event + described(descriptors),
        "gzipped": packet(f72=dict(f2=gzip.compress(descriptors.read_bytes()))) + event,
    }[place]
    assert query(trace, arguments_of("slice")) == values_under("request")


def test_late_fields_join_the_annotations_of_their_event(compiled):
    descriptors, _ = compiled
    annotation = dict(name="n", int=4)
    event = track_event(5, 1, INSTANT, "fetch", annotations=annotation, f2000=dict(f8=1))
    rows = query(THREAD + event + described(descriptors), arguments_of("slice"))
    assert rows == [("debug.n", "4"), ("request.cached", "true")]


def test_a_custom_packet_is_decoded_with_the_users_descriptors(compiled):
    descriptors, request = compiled
    trace = packet(timestamp=9, sequence=1, trusted_pid=10, f3000=request)

    def described_query(sql):
        done = vivace("query", "--descriptors", descriptors, "-", sql, input=trace)
        return parse_csv(done.stdout)

    columns = "SELECT ts, pid, field_number, c.name FROM custom_packet c JOIN process USING (upid)"
    assert described_query(columns) == [(9, 10, 3000, "last_request")]
    assert described_query(arguments_of("custom_packet")) == values_under("last_request")
    assert query(trace, columns) == [(9, 10, 3000, None)]
    assert query(trace, "SELECT name FROM stats WHERE value") == [("custom_fields_undescribed",)]


def test_a_field_of_the_wrong_type_is_counted_and_the_rest_kept(compiled):
    descriptors, _ = compiled
    event = track_event(5, 1, INSTANT, "fetch", f2000=dict(f2="text", f3=6))
    trace = described(descriptors) + THREAD + event
    assert query(trace, arguments_of("slice")) == [("request.offset", "6")]
    assert query(trace, "SELECT name FROM stats WHERE value") == [("custom_field_errors",)]


def test_a_proto_source_given_as_descriptors_is_refused(compiled):
    source = compiled[0].with_suffix(".proto")
    done = vivace("query", "--descriptors", source, "-", "SELECT 1", input=THREAD, status=2)
    assert "protoc --descriptor_set_out" in done.stderr
