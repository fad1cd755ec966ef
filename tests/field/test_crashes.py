"""A kill or a full disk at each step that touches the disk."""

import contextlib
import itertools
import os
import shutil
import signal
import subprocess
from functools import partial

import pytest
from field_device import PRESET, TRIGGER, WHOLE_TEST_MS, Device, assert_whole, faults
from harness import RELEASE, require
from tracing_service import PATIENCE, eventually

KILLED = -signal.SIGKILL


def ask_in_process(device, env=None):
    """Asks for one package, and says whether the app was killed."""
    app = device.new_app(env=env)
    script = f"start\t{device.policy_path}\nsubmit\t{PRESET}\t{TRIGGER}\n"
    app.process.communicate(script, PATIENCE)
    assert app.process.returncode in (0, KILLED)
    return app.process.returncode == KILLED


def ask_broker(device, app, env):
    if device.start_broker(env, RELEASE):
        eventually(lambda: app.do("recorded") == "1")
        app.submit()
        device.broker.terminate()
    assert device.broker.wait(PATIENCE) in (0, KILLED)
    eventually(lambda: app.do("recorded") == "0")
    return device.broker.returncode == KILLED


@pytest.mark.parametrize("fault", ["KILL_AT", "FULL_AT"])
@pytest.mark.parametrize("route", ["in-process", "vivace"])
def test_capture(route, fault):
    with Device(route) as device:
        device.set_preset(after_ms=WHOLE_TEST_MS)
        device.configure(daily_quotas={"per_device": 1})
        ask = partial(ask_in_process, device)
        if route != "in-process":
            device.serve()
            ask = partial(ask_broker, device, device.new_app())
        for step in itertools.count(1):
            shutil.rmtree(device.state, ignore_errors=True)
            was_killed = ask(faults(**{fault: step}))
            made = device.packages()
            for package in made.values():
                assert_whole(package)
            assert not ask({})
            assert made.keys() <= device.packages().keys() and len(device.packages()) <= 1
            assert list(device.state.glob("work/*")) == []
            if made and not was_killed:
                break
        assert step > 20


@pytest.mark.parametrize("fault", ["KILL_AT", "FULL_AT"])
def test_upload(device, receiver, fault):
    device.configure(upload_policy={"daily_device_quota": 1})
    first, second = device.capture(2)
    before = shutil.copytree(device.state, device.folder / "before")
    command = [RELEASE / "vivace", "field", "upload", "-p", device.policy_path]
    for step in itertools.count(1):
        shutil.rmtree(device.state)
        shutil.copytree(before, device.state)
        receiver.stored.clear()
        env = faults(**{fault: step})
        status = device.start(*command, env=env, stdout=subprocess.DEVNULL).wait()
        left = device.packages()
        assert first in left or first in receiver.stored
        for package in left.values():
            assert_whole(package)
        device.upload("--now", build=RELEASE)
        assert (list(receiver.stored), list(device.packages())) == ([first], [second])
        assert list(device.state.glob("work/*")) == []
        if status == 0 and first not in left:
            break
    assert step > 5
    assert_whole(receiver.stored[first])


def test_a_disk_that_really_fills(device):
    device.state.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=256k", "none", device.state]
    require(os.geteuid() == 0 and not subprocess.run(mount).returncode, "needs to mount a tmpfs")
    device.callback(subprocess.run, ["umount", "--lazy", device.state])
    device.configure(daily_quotas={"per_device": 100})
    app = device.armed_app()
    filler = device.state / "filler"
    with contextlib.suppress(OSError):
        filler.write_bytes(bytes(1 << 20))
    decision, text = app.decide()
    assert decision == "unavailable" and "No space left" in text
    accepted = 0
    while not device.packages():
        os.truncate(filler, filler.stat().st_size - 4096)
        accepted += app.decide()[0] == "accepted"
        app.decide("never")
    app.finish()
    (package,) = device.packages().values()
    assert_whole(package)
    assert accepted > 1 and list(device.state.glob("work/*")) == []
