"""Who may do what, and that a broken or stalled peer harms no one else."""

import fcntl
import grp
import os
import random
import socket
import struct
from contextlib import suppress

import pytest
from harness import require
from raw_ipc import PAGE, Client, Producer, decode, encode, fields_of, instant
from tracing_service import NOBODY, address_of, as_user, config_with, freeze

from sdk import column, stat

OTHER_USER = NOBODY - 1


def is_served(bench, uid, groups=()):
    try:
        with as_user(uid, groups), Client(bench.consumer_socket) as client:
            return client.bind("ConsumerPort")
    except (PermissionError, ConnectionError):
        return False


def member(bench, uid):
    with as_user(uid, [NOBODY]):
        client = bench.enter_context(Client(bench.consumer_socket))
    assert client.bind("ConsumerPort")
    return client


def assert_unharmed(bench, session):
    app = bench.app()
    app.do("slices", 1000)
    trace = session.stop_and_read()
    assert column(trace, f"SELECT COUNT(*) FROM thread_slice WHERE pid = {app.pid}") == [1000]
    return trace


@pytest.mark.parametrize("prefix", ["", "@"])
def test_only_the_owner_and_the_named_group_consume(bench, prefix):
    bench.name_sockets(bench.producer_socket, prefix + bench.consumer_socket)
    bench.serve()
    assert not is_served(bench, NOBODY)
    bench.end_service()
    bench.serve("vivace", "--group", grp.getgrgid(NOBODY).gr_name)
    assert is_served(bench, NOBODY)
    assert is_served(bench, OTHER_USER, [NOBODY])
    assert not is_served(bench, OTHER_USER)


def test_a_member_reaches_neither_others_sessions_nor_the_services_files(bench):
    require(os.geteuid() == 0, "needs root, to act as other users")
    bench.serve("vivace", "--group", grp.getgrgid(NOBODY).gr_name)
    config = bench.binary_config(config_with(more='unique_session_name: "private"'))
    owner, other = member(bench, NOBODY), member(bench, OTHER_USER)
    owner.post("EnableTracing", encode(f1=config.read_bytes()))
    assert owner.call("Detach", encode(f1="key")) == {}
    assert other.call("Attach", encode(f1="key")) is None
    assert other.call("CloneSession", encode(f4="private"))[1] == 0
    assert 6 not in decode(other.call("QueryServiceState")[1])
    assert owner.call("CloneSession", encode(f4="private"))[1] == 1

    path = bench.new_file()
    config = bench.binary_config(config_with(more=f'write_into_file: true output_path: "{path}"'))
    assert b"output_path is only" in other.call("EnableTracing", encode(f1=config.read_bytes()))[3]
    assert not path.exists()
    bench.end_service()


def test_a_producer_cannot_consume(ours):
    with Client(ours.consumer_socket) as consumer, Producer(ours.producer_socket) as producer:
        consumer.bind("ConsumerPort")
        for number in consumer.methods.values():
            assert producer.call(number) is None
        assert not producer.bind("ConsumerPort")


def test_a_producer_cannot_forge_its_identity(ours):
    session = ours.record()
    with as_user(NOBODY):
        producer = Producer(ours.producer_socket)
    with producer:
        producer.await_start()
        forged = [instant("forged", **{field: 2}) for field in ("f3", "f10", "f79", "f98")]
        producer.commit(encode(f900="honest"), *forged, encode(f50="packed"), b"\x5a\x7f")
    trace = session.stop_and_read()
    packets = [decode(packet) for _, packet in fields_of(trace.read_bytes())]
    (honest,) = (packet for packet in packets if 900 in packet)
    assert (honest[3], honest[79]) == (NOBODY, os.getpid())
    assert b"forged" not in trace.read_bytes() and b"packed" not in trace.read_bytes()


def test_a_producer_cannot_pose_as_the_built_in_one(bench):
    bench.serve(probes=True)
    (built_in,) = bench.listing()["producers"]
    with as_user(NOBODY), pytest.raises(ConnectionError):
        Producer(bench.producer_socket, built_in["name"])
    bench.end_service()


def test_a_producer_cannot_write_into_a_session_that_left_it_out(ours):
    ours.record()
    closed = ours.record(config_with('data_sources { config { name: "other" } }'))
    with Producer(ours.producer_socket) as producer:
        producer.await_start()
        for _ in range(2):
            producer.commit(instant("intruder"), buffer=producer.buffer + 1)
            producer.call("RegisterTraceWriter", encode(f1=1, f2=producer.buffer + 1))
    assert b"intruder" not in closed.stop_and_read().read_bytes()


def test_memory_that_could_shrink_is_not_shared(ours):
    ours.record()
    with Producer(ours.producer_socket) as producer:
        producer.await_start()
        with pytest.raises(PermissionError):
            producer.memory_file.truncate(0)
    for seals, is_taken in [(0, 0), (fcntl.F_SEAL_SHRINK, 1)]:
        with Client(ours.producer_socket) as client:
            fd = os.memfd_create("offer", os.MFD_ALLOW_SEALING)
            ours.callback(os.close, fd)
            os.ftruncate(fd, 16 * PAGE)
            fcntl.fcntl(fd, fcntl.F_ADD_SEALS, seals)
            client.bind("ProducerPort")
            assert client.call("InitializeConnection", encode(f6=1), [fd]) == {1: is_taken}


@pytest.mark.parametrize("junk", [b"\xff" * 64, b"\x02\0\0\0\x2a\x7f", b"GET / HTTP/1.1\r\n\r\n"])
def test_what_is_no_frame_ends_only_that_connection(ours, junk):
    session = ours.record()
    for path in (ours.producer_socket, ours.consumer_socket):
        with Client(path) as client:
            client.socket.sendall(junk)
            assert client.socket.recv(1) == b""
    assert_unharmed(ours, session)


def random_message(generator, depth=0):
    def value():
        if depth < 3 and generator.random() < 0.4:
            return random_message(generator, depth + 1)
        return generator.choice([0, 1, 2, 3, 13, 511, 65536, 2**32 - 1, 2**63, b"", b"four"])

    fields = range(generator.randrange(5))
    return b"".join(encode(**{f"f{generator.randint(1, 5)}": value()}) for _ in fields)


def scribble(generator, producer):
    page = generator.randrange(8)
    word = generator.randint(1, 7) << 28 | generator.choice([1, 3, generator.getrandbits(28)])
    header = struct.pack("<IHH", generator.randrange(6), 1, generator.getrandbits(13) & ~0x3E0)
    body = bytes(generator.choices([0, 2, 8, 0x5A, 0x80, 0xFF], k=300))
    producer.memory[page * PAGE : page * PAGE + 316] = struct.pack("<Q", word) + header + body
    if generator.random() < 0.8:
        move = encode(f1=page, f2=generator.choice([0, 0, 13, 14]), f3=producer.buffer)
        producer.call("CommitData", encode(f1=move) + random_message(generator))


def test_random_chunks_and_calls(ours):
    generator, session = random.Random(1), ours.record()
    with Producer(ours.producer_socket) as producer, Client(ours.consumer_socket) as consumer:
        producer.await_start()
        consumer.bind("ConsumerPort")
        for _ in range(1500):
            scribble(generator, producer)
            for client in (producer, consumer):
                method = generator.choice(list(client.methods))
                if method != "GetAsyncCommand":
                    client.post(method, random_message(generator))
            producer.call("Sync")
            consumer.call("QueryCapabilities")
            producer.unclaimed.clear()
            consumer.unclaimed.clear()
    assert stat(assert_unharmed(ours, session), "traced_buf_abi_violations") > 0


def test_a_frozen_producer_costs_one_timeout_and_keeps_its_events(ours):
    timeouts = "flush_timeout_ms: 300 data_source_stop_timeout_ms: 600000"
    session, frozen = ours.record(config_with(more=timeouts)), ours.app()
    frozen.do("slices", 20_000)
    freeze(frozen.process)
    assert "did not answer" in session.attempt("flush")
    trace = assert_unharmed(ours, session)
    assert column(trace, f"SELECT COUNT(*) FROM thread_slice WHERE pid = {frozen.pid}") == [20_000]


def test_a_producer_that_reads_no_replies_is_dropped(ours):
    session = ours.record()
    with Producer(ours.producer_socket) as producer, pytest.raises(ConnectionError):
        for _ in range(100_000):
            producer.send(f3=encode(f1="ProducerPort"))
    assert_unharmed(ours, session)


def test_a_consumer_or_a_pipe_that_takes_nothing_holds_up_no_other_session(ours):
    reader, writer = os.pipe()
    ours.callback(os.close, reader)
    ours.callback(os.close, writer)
    with Client(ours.consumer_socket) as deaf, Client(ours.consumer_socket) as piped:
        deaf.bind("ConsumerPort")
        piped.bind("ConsumerPort")
        deaf.post("EnableTracing", encode(f1=ours.binary_config(config_with()).read_bytes()))
        config = ours.binary_config(config_with(more="write_into_file: true", size_kb=1024))
        piped.post("EnableTracing", encode(f1=config.read_bytes()), [writer])
        session = ours.record()
        ours.app().do("slices", 200_000)
        deaf.post("ReadBuffers")
        trace = assert_unharmed(ours, session)
        assert column(trace, "SELECT COUNT(*) FROM slice") == [201_000]


def test_one_user_cannot_take_all_the_connections(bench):
    bench.serve(wrapper=["prlimit", "--nofile=512"])
    with as_user(NOBODY):
        for _ in range(600):
            crowd = bench.enter_context(socket.socket(socket.AF_UNIX))
            crowd.connect(bench.producer_socket)
    assert_unharmed(bench, bench.record())


@pytest.mark.parametrize("disguise", ["file", "link", "abstract", "root's file"])
def test_nothing_is_sent_to_a_socket_that_another_user_planted(bench, disguise):
    bench.folder.chmod(0o1777)
    path = "@" * (disguise == "abstract") + bench.producer_socket
    bench.name_sockets(path, path)
    with as_user(NOBODY):
        planted = bench.enter_context(socket.socket(socket.AF_UNIX))
        planted.bind(address_of(path) + "-real" * (disguise == "link"))
        planted.listen()
    if disguise == "link":
        os.symlink(path + "-real", path)
    if disguise == "root's file":
        os.chown(path, 0, 0)
    assert not bench.app().is_recorded()
    for command in (["trigger", "go"], ["daemon", "--list"]):
        assert f"belongs to user {NOBODY}" in bench.vivace(*command, status=2).stderr
    planted.setblocking(False)
    with suppress(BlockingIOError):
        while True:
            with planted.accept()[0] as connection:
                assert connection.recv(1) == b""
