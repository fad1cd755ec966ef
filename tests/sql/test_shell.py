"""vivace shell, with piped statements and on a terminal."""

import fcntl
import os
import pty
import select
import subprocess
import termios
import time

import pytest
from harness import SANITIZED, vivace
from sql_traces import APP


@pytest.fixture
def trace(tmp_path):
    path = tmp_path / "app.json"
    path.write_text(APP)
    return path


def test_piped_statements_go_on_after_an_error(trace):
    script = "SELECT nope;\n-- note\n.format json\nSELECT name\nFROM slice LIMIT 1"
    done = vivace("shell", trace, input=script.encode(), status=2)
    assert "no such column: nope" in done.stderr
    assert done.stdout == '[\n  {"name": "draw"}\n]\n'


def test_tables_and_schema(trace):
    def output(script):
        return vivace("shell", trace, input=script.encode()).stdout

    before = set(output(".tables").split())
    after = output("INCLUDE PERFETTO MODULE slices.self_dur; CREATE VIEW v AS SELECT 1;\n.tables")
    assert {"slice", "thread_state", "args"} <= before
    assert set(after.split()) - before == {"slice_self_dur", "v"}
    schema = "trace_bounds (\n  start_ts INTEGER,\n  end_ts INTEGER\n)\n"
    assert output(".schema trace_bounds") == schema
    assert schema in output("INCLUDE PERFETTO MODULE *;\n.schema")
    assert "android.startup.startups" in output(".modules").split()


class Terminal:
    def __init__(self, trace):
        self.keyboard, screen = pty.openpty()
        self.process = subprocess.Popen(
            [SANITIZED / "vivace", "shell", trace],
            stdin=screen,
            stdout=screen,
            stderr=screen,
            env={**os.environ, "HOME": str(trace.parent), "TERM": "xterm"},
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(screen)
        self.unread = ""

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.keyboard)

    def saw(self, text, seconds):
        deadline = time.monotonic() + seconds
        while text not in self.unread:
            if not select.select([self.keyboard], [], [], max(deadline - time.monotonic(), 0))[0]:
                return False
            self.unread += os.read(self.keyboard, 4096).decode()
        self.unread = self.unread.partition(text)[2]
        return True

    def expect(self, text):
        assert self.saw(text, 60), self.unread

    def type(self, keys):
        """Waits for the prompt, and for the editor to take over the terminal."""
        self.expect("> ")
        while termios.tcgetattr(self.keyboard)[3] & termios.ICANON:
            time.sleep(0.01)
        os.write(self.keyboard, keys.encode())

    def interrupt_until(self, text):
        """A Ctrl-C that comes just before the work starts has nothing to stop."""
        for _ in range(60):
            os.write(self.keyboard, b"\x03")
            if self.saw(text, 1):
                return
        pytest.fail(self.unread)


def test_completion_and_history(trace):
    with Terminal(trace) as terminal:
        terminal.type("INCLUDE PERFETTO MODULE slices.with_c\t;\n")
        terminal.type("SELECT upper(s.name)\n")
        terminal.type("FROM thread_or_p\t s WHERE s.process_na\t = 'app';\n")
        terminal.expect("-------")
        terminal.expect("MEASURE")
        terminal.type("SELECT 6 * 7;\n")
        terminal.expect("42")
        terminal.type("\x04")
        assert terminal.process.wait(60) == 0
    with Terminal(trace) as terminal:
        terminal.type("\x1b[A\n")
        terminal.expect("42")


def test_ctrl_c_stops_a_query_and_not_the_shell(trace):
    endless = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n;"
    with Terminal(trace) as terminal:
        terminal.type(f"SELECT 5 * 11; {endless}\n")
        terminal.expect("55")
        terminal.interrupt_until("interrupted")
        terminal.type("SELECT 'abandoned\n")
        terminal.type("")
        terminal.interrupt_until("vivace")
        terminal.type("SELECT 6 * 7;\n")
        terminal.expect("42")
