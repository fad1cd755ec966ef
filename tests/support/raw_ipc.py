"""A client that speaks the service's protocol by hand, so that it can also get it wrong."""

import mmap
import os
import socket
import struct

from traces import message, varint
from tracing_service import PATIENCE, address_of

PAGE = 4096
ONE_CHUNK, COMPLETE = 1 << 28, 3
START, SET_UP_MEMORY = 1, 3


def encode(**fields):
    """Fields are named by number, as in f1=5."""
    return message("", **fields)


def _read_varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 128:
            return value, at


def fields_of(data):
    at = 0
    while at < len(data):
        tag, at = _read_varint(data, at)
        if tag & 7 in (1, 5):
            size = 8 if tag & 7 == 1 else 4
            value, at = data[at : at + size], at + size
        else:
            value, at = _read_varint(data, at)
        if tag & 7 == 2:
            value, at = data[at : at + value], at + value
        yield tag >> 3, value


def decode(data):
    return dict(fields_of(data))


class Client:
    def __init__(self, path):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(PATIENCE)
        self.passed_fd, self.methods, self.requests, self.unclaimed = None, {}, 0, []
        try:
            self.socket.connect(address_of(path))
        except OSError:
            self.socket.close()
            raise

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, fds=(), **fields):
        self.requests += 1
        frame = encode(f2=self.requests, **fields)
        data = struct.pack("<I", len(frame)) + frame
        sent = socket.send_fds(self.socket, [data], fds) if fds else 0
        self.socket.sendall(data[sent:])
        return self.requests

    def _receive(self, size):
        data = b""
        while len(data) < size:
            piece, fds, _, _ = socket.recv_fds(self.socket, size - len(data), 1)
            if not piece:
                raise ConnectionResetError
            data += piece
            self.passed_fd = fds[0] if fds else self.passed_fd
        return data

    def frame_for(self, request):
        while not (found := [frame for frame in self.unclaimed if frame[2] == request]):
            (size,) = struct.unpack("<I", self._receive(4))
            self.unclaimed.append(decode(self._receive(size)))
        self.unclaimed.remove(found[0])
        return found[0]

    def bind(self, port):
        reply = self.frame_for(self.send(f3=encode(f1=port)))[4]
        methods = [decode(value) for number, value in fields_of(reply) if number == 3]
        self.methods = {method[2].decode(): method[1] for method in methods}
        return bool(decode(reply)[1])

    def post(self, method, arguments=b"", fds=()):
        number = self.methods.get(method, method)
        return self.send(fds, f5=encode(f1=1, f2=number, f3=arguments))

    def reply_to(self, request):
        """The payload's fields, or None for a refusal."""
        reply = decode(self.frame_for(request)[6])
        return decode(reply.get(3, b"")) if reply.get(1) else None

    def call(self, method, arguments=b"", fds=()):
        return self.reply_to(self.post(method, arguments, fds))


class Producer(Client):
    """It has track_event, and promises to acknowledge stops."""

    def __init__(self, path, name="raw"):
        super().__init__(path)
        assert self.bind("ProducerPort")
        self.call("InitializeConnection", encode(f3=name))
        self.commands = self.post("GetAsyncCommand")
        self.call("RegisterDataSource", encode(f1=encode(f1="track_event", f2=1)))
        self.chunks = 0

    def await_start(self):
        while START not in (command := self.reply_to(self.commands)):
            if SET_UP_MEMORY in command:
                self.memory = mmap.mmap(self.passed_fd, 0)
                self.memory_file = os.fdopen(self.passed_fd, "r+b")
        self.buffer = decode(decode(command[START])[2])[2]

    def __exit__(self, *_):
        self.socket.close()
        if hasattr(self, "memory_file"):
            self.memory_file.close()

    def commit(self, *fragments, flags=0, buffer=None, patches=b""):
        header = struct.pack("<IHH", self.chunks, 1, len(fragments) | flags << 10)
        body = b"".join(varint(len(fragment)) + fragment for fragment in fragments)
        self.memory[8 : 16 + len(body)] = header + body
        self.memory[:4] = struct.pack("<I", ONE_CHUNK | COMPLETE)
        self.chunks += 1
        self.call("CommitData", encode(f1=encode(f1=0, f2=0, f3=buffer or self.buffer)) + patches)


def instant(name, **more):
    event = dict(type=3, name=name, track_uuid=0)
    return message("packet", timestamp=1, track_event=event, **more)
