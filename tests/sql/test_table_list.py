"""docs/sql-tables.md says which tables and modules exist, and which do not."""

import re

import pytest
from harness import ROOT, query, vivace
from sql_traces import APP

PAGE = (ROOT / "docs/sql-tables.md").read_text()


def rows_under(heading):
    """The names in each cell of each row of the section's table."""
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("| ")]
    return [[re.findall(r"`([^`]+)`", cell) for cell in row] for row in rows[1:]]


def listed_by_shell(commands, tmp_path):
    (tmp_path / "trace").write_text(APP)
    return set(vivace("shell", tmp_path / "trace", input=commands.encode()).stdout.split())


MODULES = {names[0]: (tables, functions) for names, tables, functions in rows_under("Modules")}
LEFT_OUT = [name for _, names in rows_under("What is left out") for name in names]


def test_the_tables_and_modules_are_those_of_the_build(tmp_path):
    tables = {name for names, _, _ in rows_under("Tables") for name in names}
    assert listed_by_shell(".tables\n", tmp_path) == tables
    assert listed_by_shell(".modules\n", tmp_path) == set(MODULES)


@pytest.mark.parametrize("module", MODULES)
def test_each_module_has_what_is_listed_and_works_alone_without_its_data(module):
    tables, functions = MODULES[module]
    public = [table for table in tables if not table.startswith("_")]
    source = (ROOT / "src/sql/modules" / f"{module.replace('.', '/')}.sql").read_text()
    assert re.findall(r"CREATE (?:\w+ )?(?:TABLE|VIEW) ([a-z]\w+)", source) == public
    defined = re.findall(r"CREATE PERFETTO (?:FUNCTION|MACRO) ([a-z]\w+)", source)
    patterns = [re.sub("[A-Z]+", r"\\w+", name.rstrip("!")) for name in functions]
    assert [name for name in defined if not any(re.fullmatch(p, name) for p in patterns)] == []
    counts = "".join(f", (SELECT count(*) FROM (SELECT * FROM {t} LIMIT 9))" for t in public)
    (row,) = query(APP, f"INCLUDE PERFETTO MODULE {module}; SELECT 0{counts}")
    assert max(row) <= 2


def test_what_is_left_out_says_so(tmp_path):
    source = (ROOT / "src/sql/missing.def").read_text()
    lines = re.findall(r'^  "(.*)"', source, re.MULTILINE)
    assert " ".join(lines).split() == LEFT_OUT

    names = [name.replace("*", "x") for name in LEFT_OUT]
    asks = [f"INCLUDE PERFETTO MODULE {n};" if "." in n else f"SELECT * FROM {n};" for n in names]
    (tmp_path / "trace").write_text(APP)
    failed = vivace("shell", tmp_path / "trace", input="\n".join(asks).encode(), status=2)
    assert failed.stderr.count("Perfetto has this, but Vivace leaves out") == len(names)


@pytest.mark.parametrize(
    "sql, subject",
    [
        ("SELECT * FROM slice JOIN heap_graph_object USING (id)", "heap profiles"),
        ("SELECT RUN_METRIC('android/android_mem.sql')", "the first version of metrics"),
    ],
)
def test_the_error_names_the_subject(sql, subject):
    assert f"leaves out {subject}" in vivace("query", "-", sql, input=APP.encode(), status=2).stderr
