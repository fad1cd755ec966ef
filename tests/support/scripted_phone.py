"""Plays adb and the programs of the phone in phone.py. usage: FOLDER PROGRAM ARGUMENT..."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import traces

FOLDER = Path(sys.argv[1])
SETUP = json.loads((FOLDER / "setup.json").read_text())
APP_PID = 4000
CATEGORIES = """sched freq idle sync memreclaim binder_driver
    am wm pm gfx view input dalvik res ss aidl""".split()


def get_property(name):
    path = FOLDER / "properties" / name
    return path.read_text() if path.exists() else ""


def getprop(name):
    print(get_property(name))


def setprop(name, value):
    (FOLDER / "properties" / name).write_text(value)
    if name == "persist.traced.enable" and value == "1":
        setprop("init.svc.traced", "running")
        setprop("init.svc.traced_probes", "running")


def adb(*arguments):
    if arguments == ("devices",):
        print("List of devices attached")
        print("".join(f"{serial}\t{state}\n" for serial, state in SETUP["devices"].items()))
        return
    serial = os.environ.get("ANDROID_SERIAL")
    if arguments[0] == "-s":
        serial, arguments = arguments[1], arguments[2:]
    if not serial and len(SETUP["devices"]) == 1:
        (serial,) = SETUP["devices"]
    if SETUP["devices"].get(serial) != "device":
        sys.exit(f"adb: device '{serial}' not found")
    with open(FOLDER / "calls", "a") as calls:
        print(json.dumps([serial, *arguments]), file=calls)
    if arguments[0] == "install":
        (FOLDER / "installed.apk").write_bytes(Path(arguments[-1]).read_bytes())
        print("Success")
        return
    assert arguments[0] == "shell", arguments
    line = " ".join(arguments[1:])
    if SETUP["unplugged_at"] and line.startswith(SETUP["unplugged_at"]):
        sys.exit("adb: device offline")
    line = line.replace("/data/misc/perfetto-traces", str(FOLDER / "traces"))
    environment = {**os.environ, **SETUP["environment"]}
    environment["PATH"] = f"{FOLDER / 'bin'}:{os.defpath}"
    os.execve("/bin/sh", ["sh", "-c", line], environment)


def atrace(option):
    assert option == "--list_categories"
    print("".join(f"{name:>10} - About {name}\n" for name in CATEGORIES))


def pm(verb, package):
    assert verb == "path"
    if package not in SETUP["packages"]:
        sys.exit(1)
    print(f"package:/data/app/{package}/base.apk")


def cmd(*arguments):
    assert arguments[:2] == ("package", "resolve-activity")
    print("priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=false")
    print(f"{arguments[-1]}/.MainActivity")


def am(verb, *arguments):
    package, _, activity = arguments[-1].partition("/")
    if verb == "force-stop":
        (FOLDER / "running").unlink(missing_ok=True)
    elif "Missing" in activity:
        print(f"Error type 3\nError: Activity class {{{arguments[-1]}}} does not exist.")
    else:
        (FOLDER / "running").write_text(package)
        if SETUP["app"]:
            subprocess.run(SETUP["app"], check=True)
        print("Status: ok\nLaunchState: COLD\nTotalTime: 300\nComplete")


def fields(message):
    """The numbers and values of a message that has only varints and strings."""
    data = iter(message)

    def varint(byte):
        return byte if byte < 128 else byte & 127 | varint(next(data)) << 7

    for first in data:
        tag = varint(first)
        value = varint(next(data))
        yield tag >> 3, value if tag & 7 == 0 else bytes(next(data) for _ in range(value))


def categories_in(config):
    messages = [config]
    for wanted in 2, 1, 100, 2:  # data_sources.config.ftrace_config.atrace_categories
        messages = [
            value for each in messages for number, value in fields(each) if number == wanted
        ]
    return {name.decode() for name in messages}


def made_up_trace(config):
    trace = traces.switch(1000, 0, APP_PID) + traces.switch(9000, APP_PID, 0)
    if int(get_property("ro.build.version.sdk")) >= 30 and b"android.packages_list" in config:
        listed = [
            dict(name=name, profileable_from_shell=int(profileable))
            for name, profileable in SETUP["packages"].items()
        ]
        trace += traces.packet(packages_list=dict(packages=listed))
    if (FOLDER / "running").exists():
        package = (FOLDER / "running").read_text()
        process = dict(pid=APP_PID, ppid=1, cmdline=package)
        trace += traces.packet(timestamp=1000, process_tree=dict(processes=process))
        atrace_runs = categories_in(config) <= set(CATEGORIES)
        if atrace_runs and SETUP["packages"][package] and package.encode() in config:
            trace += traces.marker(2000, APP_PID, f"B|{APP_PID}|bindApplication")
            trace += traces.marker(8000, APP_PID, f"E|{APP_PID}")
    return trace


def next_trace(config):
    for queued in sorted((FOLDER / "queue").iterdir())[:1]:
        trace = queued.read_bytes()
        queued.unlink()
        return trace
    installed = FOLDER / "installed.apk"
    if installed.exists() and installed.read_bytes().startswith(b"\n"):
        return installed.read_bytes()
    return made_up_trace(config)


def become_real_perfetto(arguments):
    """As on a phone, the property shows that the data sources have started."""
    setprop("debug.atrace.app_number", "0")
    has_started, notifier = os.pipe()
    if not os.fork():
        os.close(notifier)
        os.closerange(0, 3)
        if os.read(has_started, 1):
            setprop("debug.atrace.app_number", "1")
        os._exit(0)
    os.set_inheritable(notifier, True)
    os.execv(SETUP["perfetto"], ["perfetto", *arguments, f"--notify-fd={notifier}"])


def perfetto(*arguments):
    assert arguments[:3] == ("-c", "-", "-o"), "Android 9 takes little else"
    if get_property("init.svc.traced") != "running":
        sys.exit("Failed to connect to the traced socket")
    if SETUP["perfetto"]:
        become_real_perfetto(arguments)
    config = sys.stdin.buffer.read()
    (FOLDER / "config").write_bytes(config)
    top = dict(fields(config))
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    print("Connected to the Perfetto traced service", file=sys.stderr, flush=True)
    setprop("debug.atrace.app_number", "1")
    has_triggers = 17 in top
    signal.sigtimedwait([signal.SIGINT], 0.1 if has_triggers else top.get(3, 60_000) / 1000)
    setprop("debug.atrace.app_number", "0")
    Path(arguments[3]).write_bytes(b"" if has_triggers else next_trace(config))


globals()[sys.argv[2]](*sys.argv[3:])
