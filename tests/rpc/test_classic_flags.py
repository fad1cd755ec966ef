import os
import subprocess

import pytest
from harness import vivace

SQL = "SELECT name, dur, dur / 4.0 AS r, parent_id FROM slice LIMIT 2; SELECT count(*) n FROM slice"
CSV = """\
"name","dur","r","parent_id"
"draw",10,2.500000,"[NULL]"
"décode",11,2.750000,"[NULL]"

"n"
3
"""


def test_ways_to_give_sql(trace, tmp_path):
    file = tmp_path / "q.sql"
    file.write_text(SQL)
    for arguments in (
        ["-Q", SQL, trace],
        [trace, f"--query-string={SQL}"],
        ["classic", "-q", file, trace],
        [trace, "--query-file", file, "--full-sort", "--no-ftrace-raw", "--dev", "-W"],
        ["-q", "-", trace],
        ["-q", "/dev/stdin", trace],
    ):
        assert vivace(*arguments, input=SQL.encode()).stdout == CSV
    assert vivace("-Q", SQL, "-", input=trace.read_bytes()).stdout == CSV


@pytest.mark.skipif("PERFETTO_TP" not in os.environ, reason="needs PERFETTO_TP")
def test_output_is_perfettos(trace):
    peer = subprocess.run([os.environ["PERFETTO_TP"], "-Q", SQL, trace], capture_output=True)
    assert peer.stdout.decode() == CSV


def test_suppressed_output(trace):
    quiet = "INSERT INTO t VALUES (1), (2) RETURNING x AS suppress_query_output"
    sql = f"CREATE TABLE t(x); {quiet}; SELECT sum(x) s FROM t; {quiet}"
    assert vivace("-Q", sql, trace).stdout == '"s"\n3\n'


def test_shell(trace):
    assert vivace(trace, input=f"{SQL};".encode()).stdout == CSV
    trace.rename(trace.with_name("plain"))
    assert vivace("plain", input=f"{SQL};".encode(), cwd=trace.parent).stdout == CSV
    after = ["-Q", "CREATE TABLE t AS SELECT 7 x", "-i", trace.with_name("plain")]
    assert vivace(*after, input=b"SELECT x FROM t;").stdout == '"x"\n7\n'


def test_perf_file(trace, tmp_path):
    vivace("-Q", SQL, "-p", tmp_path / "times", trace)
    load_ns, query_ns = map(int, (tmp_path / "times").read_text().split(","))
    assert load_ns > 0 and query_ns > 0
    assert "is a trace" in vivace("-Q", SQL, "-p", trace, trace, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--run-metrics android_startup TRACE", "--run-metrics is not supported: there are no v1"),
        ("TRACE --summary --summary-spec x", "--summary is not supported"),
        ("-m out TRACE", "-m is not supported"),
        ("--stdiod", "--stdiod is not supported"),
        ("--nonsense TRACE", "unknown option --nonsense; see 'vivace classic --help'"),
        ("TRACE -q", "-q needs a value"),
        ("-Q 1", "a trace is needed"),
        ("-Q 1 TRACE TRACE", "one trace"),
        ("-q a -Q b TRACE", "not both"),
        ("-q missing.sql TRACE", "missing.sql: No such file"),
        ("-Q -- TRACE", "holds no statement"),
        ("-Q nonsense TRACE", "syntax error"),
        ("-q - -", "standard input"),
        ("missing.pftrace", "missing.pftrace: No such file"),
        ("analyse TRACE", "unknown command 'analyse'"),
        ("-D -Q 1", "-D cannot go with"),
        ("-D --http-port 65536", "not from 0 to 65535"),
        ("-D --http-port 0 --http-ip-address 0.0.0.0", "listens only on 127.0.0.1"),
        ("-D --http-port 0 missing.pftrace", "No such file"),
    ],
)
def test_refusals(trace, arguments, cause):
    done = vivace(*(trace if word == "TRACE" else word for word in arguments.split()), status=2)
    assert cause in done.stderr
    assert done.stdout == ""


def test_help():
    assert "--http-port" in vivace("--help-classic").stdout
    assert vivace("help", "export").stdout == vivace("export", "--help").stdout
    assert vivace("-v").stdout.startswith("vivace ")
