"""A scripted adb with a phone behind it, whose shell is this machine's.

Its perfetto makes up a small trace, unless one is queued, or the installed "APK" is itself a trace.
Given `perfetto`, it runs that program instead.
"""

import json
import os
import shlex
import sys
from pathlib import Path

PROGRAMS = Path(__file__).with_name("scripted_phone.py")
PACKAGE = "com.example.app"


class Phone:
    def __init__(
        self,
        folder,
        level=34,
        devices=None,  # serial: state
        packages=None,  # name: whether it is profileable
        perfetto=None,
        environment=None,  # of its shell
        app=None,  # the command that `am start` runs
        unplugged_at=None,  # the start of the shell line that finds it gone
    ):
        self.folder = folder / "phone"
        for name in "bin", "properties", "traces", "queue":
            (self.folder / name).mkdir(parents=True)
        setup = dict(
            devices={"phone1": "device"} if devices is None else devices,
            packages=packages or {PACKAGE: True},
            perfetto=perfetto and str(perfetto),
            environment=environment or {},
            app=app and list(map(str, app)),
            unplugged_at=unplugged_at,
        )
        (self.folder / "setup.json").write_text(json.dumps(setup))
        (self.folder / "calls").touch()
        service = "running" if level >= 30 else "stopped"
        properties = {"ro.build.version.sdk": level, "init.svc.traced": service}
        for name, value in {**properties, "init.svc.traced_probes": service}.items():
            (self.folder / "properties" / name).write_text(str(value))
        for name in "adb", "atrace", "getprop", "setprop", "pm", "cmd", "am", "perfetto":
            command = shlex.join(map(str, [sys.executable, "-SB", PROGRAMS, self.folder, name]))
            (self.folder / "bin" / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (self.folder / "bin" / name).chmod(0o755)
        self.env = {**os.environ, "ADB": str(self.folder / "bin/adb"), "ANDROID_SERIAL": ""}
        self._queued = 0

    def queue(self, trace):
        """Makes these bytes the result of a coming recording."""
        self._queued += 1
        (self.folder / "queue" / f"{self._queued:06}").write_bytes(trace)

    def calls(self):
        """What adb was asked of a device, each as [serial, argument...]."""
        return [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]

    def config(self):
        """The latest TraceConfig that the scripted perfetto got."""
        return (self.folder / "config").read_bytes()

    def files_left(self):
        return list((self.folder / "traces").iterdir())
