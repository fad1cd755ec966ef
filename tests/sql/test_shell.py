"""vivace shell, with piped statements and on a terminal."""

import fcntl
import os
import pty
import select
import subprocess
import termios
import time
from pathlib import Path

import pytest
from harness import SANITIZED, vivace
from sql_traces import APP

LOCAL_MODES = 3
PATIENCE = 120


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


def test_a_file_to_read_can_be_named_in_quotes(trace):
    (trace.parent / "my query.sql").write_text("SELECT 1 AS n")
    script = b'.read "my query.sql"\n.read my query.sql;'
    assert vivace("shell", trace, input=script, cwd=trace.parent).stdout == '"n"\n1\n' * 2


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
        # Otherwise Ctrl-C throws away the output that has not been read yet.
        modes = termios.tcgetattr(screen)
        modes[LOCAL_MODES] |= termios.NOFLSH
        termios.tcsetattr(screen, termios.TCSANOW, modes)
        self.process = subprocess.Popen(
            [SANITIZED / "vivace", "shell", trace],
            stdin=screen,
            stdout=screen,
            stderr=screen,
            env={**os.environ, "HOME": str(trace.parent), "TERM": "xterm", "LC_ALL": "C"},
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

    def expect(self, text):
        while text not in self.unread:
            assert select.select([self.keyboard], [], [], PATIENCE)[0], self.unread
            self.unread += os.read(self.keyboard, 4096).decode(errors="replace")
        self.unread = self.unread.partition(text)[2]

    def press(self, keys):
        os.write(self.keyboard, keys.encode())

    def waits_for_a_key(self):
        """The editor has taken over the terminal, and after that sleeps only to read it."""
        if termios.tcgetattr(self.keyboard)[LOCAL_MODES] & termios.ICANON:
            return False
        return Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(") ")[2][0] == "S"

    def type(self, keys):
        self.expect("> ")
        deadline = time.monotonic() + PATIENCE
        while not self.waits_for_a_key():
            assert time.monotonic() < deadline, self.unread
            time.sleep(0.01)
        self.press(keys)


def test_completion_and_history(trace):
    with Terminal(trace) as terminal:
        terminal.type("INCLUDE PERFETTO MODULE slices.with_c\t;\n")
        terminal.type("SELECT upper(s.name)\n")
        terminal.type("FROM thread_or_p\t s WHERE s.process_na\t = 'app';\n")
        terminal.expect("-------")
        terminal.expect("MEASURE")
        terminal.type("SELECT hex('é');\n")
        terminal.expect("C3A9")
        terminal.type("SELECT 6 * 7;\n")
        terminal.expect("42")
        terminal.type("\x04")
        assert terminal.process.wait(PATIENCE) == 0
    with Terminal(trace) as terminal:
        terminal.type("\x1b[A\n")
        terminal.expect("42")


def test_ctrl_c_stops_a_query_and_not_the_shell(trace):
    endless = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n;"
    with Terminal(trace) as terminal:
        terminal.type(f"SELECT 5 * 11; {endless}\n")
        terminal.expect("55")
        terminal.press("\x03")
        terminal.expect("interrupted")
        terminal.type("SELECT 'abandoned\n")
        terminal.type("\x03")
        terminal.type("SELECT 6 * 7;\n")
        terminal.expect("42")
