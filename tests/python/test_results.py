"""A result as rows, as Arrow, and as frames."""

import gc
import pickle
import random
import weakref

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from traces import chrome

import vivace

WIDE = 2**53 + 1


def column(tp, *literals):
    return tp.query(" UNION ALL ".join(f"SELECT {literal} AS x" for literal in literals))


def test_rows_keep_each_value_in_its_own_type(tp):
    result = column(tp, -(2**63), 2**63 - 1, 1.5, "'é'", "''", "x'00ff'", "x''", "NULL", "9e999")
    values = [-(2**63), 2**63 - 1, 1.5, "é", "", b"\0\xff", b"", None, float("inf")]
    assert [(type(row.x), row.x) for row in result] == [(type(value), value) for value in values]


def test_iterating_uses_the_rows_up_but_not_the_conversions(tp):
    result = column(tp, 1, 2, 3)
    assert next(result).x == 1
    assert [row.x for row in result] == [2, 3]
    assert list(result) == []
    assert len(result) == len(result.as_arrow_table()) == len(result.as_pandas_dataframe()) == 3


def test_a_row_is_a_plain_object(tp):
    (row,) = tp.query("SELECT 1 AS a, count(*)")
    row.b = 2
    assert vars(pickle.loads(pickle.dumps(row))) == {"a": 1, "count(*)": 1, "b": 2}


@pytest.mark.parametrize(
    "literals, type, values",
    [
        ((WIDE, "NULL"), pa.int64(), [WIDE, None]),
        ((1, 2.5, "NULL", -(2**53)), pa.float64(), [1, 2.5, None, -(2**53)]),
        ((WIDE, 0.1), pa.large_string(), [str(WIDE), "0.1"]),
        (("'a'", 7, "0.1 + 0.2", "NULL"), pa.large_string(), ["a", "7", repr(0.1 + 0.2), None]),
        (("x'ff'", "'é'", 1, "NULL"), pa.large_binary(), [b"\xff", "é".encode(), b"1", None]),
        (("'a' || char(0) || 'b'", "''"), pa.large_string(), ["a\0b", ""]),
        (("NULL", "NULL"), pa.null(), [None, None]),
    ],
)
def test_an_arrow_column_has_the_first_type_that_loses_nothing(tp, literals, type, values):
    table = column(tp, *literals).as_arrow_table()
    table.validate(full=True)
    assert (table["x"].type, table["x"].to_pylist()) == (type, values)


def test_stray_bytes_in_a_text_are_replaced_and_a_blob_keeps_them(tp):
    result = tp.query("SELECT x'41ff42c3' AS raw, CAST(x'41ff42c3' AS TEXT) AS text")
    expected = {"raw": b"A\xffB\xc3", "text": "A\ufffdB\ufffd"}
    assert result.as_arrow_table().to_pylist() == [expected] == [vars(row) for row in result]


def test_integers_beside_null_stay_exact_in_every_frame(tp):
    result = column(tp, WIDE, "NULL")
    assert result.as_pandas_dataframe().x.tolist() == [WIDE, None]
    assert result.as_polars_dataframe()["x"].to_list() == [WIDE, None]
    typed = result.as_pandas_dataframe(typed=True)
    assert (typed.x.dtype, typed.x[0], typed.x[1] is pd.NA) == ("Int64", WIDE, True)


@pytest.mark.parametrize("typed", [False, True])
def test_changing_a_frame_leaves_the_result_alone(tp, typed):
    result = tp.query("SELECT 1 AS a, 1.5 AS b")
    frame = result.as_pandas_dataframe(typed=typed)
    frame.loc[0, "a"] = frame.loc[0, "b"] = 7
    assert vars(next(result)) == {"a": 1, "b": 1.5}


def test_a_frame_keeps_its_objects_alive_and_then_frees_them(tp):
    kept, replacement = tp.query("SELECT 1000, 2.5").as_pandas_dataframe().to_numpy(), {1}
    gc.collect()
    assert kept.tolist() == [[1000, 2.5]]
    frame = tp.query("SELECT 1000 AS x").as_pandas_dataframe()
    frame.iat[0, 0], alive = replacement, weakref.ref(replacement)
    del frame, replacement
    gc.collect()
    assert alive() is None


def test_repeated_column_names(tp):
    result = tp.query('SELECT 1 AS a, 2 AS "a:2", 3 AS a, 4 AS A')
    assert result.as_arrow_table().column_names == ["a", "a:2", "a:3", "A:4"]
    assert result.as_polars_dataframe().row(0) == (1, 2, 3, 4)
    assert list(result.as_pandas_dataframe(typed=True).columns) == ["a", "a:2", "a", "A"]


def test_an_empty_result_has_the_types_of_its_table(tp):
    result = tp.query("SELECT ts, name, 1.5 * ts AS other FROM slice WHERE 0")
    assert result.as_arrow_table().schema.types == [pa.int64(), pa.large_string(), pa.null()]
    assert result.as_pandas_dataframe().shape == result.as_polars_dataframe().shape == (0, 3)


def test_a_last_statement_with_no_columns_gives_nothing(tp):
    result = tp.query("SELECT 1; CREATE VIEW two AS SELECT 2")
    assert list(result) == []
    assert result.as_arrow_table().shape == result.as_polars_dataframe().shape == (0, 0)
    assert result.as_pandas_dataframe(typed=True).shape == (0, 0)


def test_one_arrow_column_outlives_everything_else(trace):
    with vivace.TraceProcessor(trace) as tp:
        kept = tp.query("SELECT name, dur FROM slice WHERE name = 'fill'").as_arrow_table()["dur"]
        tp.query("SELECT 'never imported'").__arrow_c_array__()
    gc.collect()
    assert kept.to_pylist() == [30_000_000]


@pytest.mark.parametrize("count", [0, 1, 9, 60_000])
def test_a_frame_is_what_pandas_makes_of_the_same_objects(tp, count):
    result = tp.query(f"""
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT {count})
        SELECT i, i % 7 * 1000 AS i, i / 3.0, 'n' || (i % 9), iif(i % 2, 'odd', NULL),
               iif(i % 2, i, 'even'), NULL, CAST(i AS BLOB), (SELECT name FROM slice WHERE 0),
               -i * i
        FROM n""")
    matrix = np.empty((count, 10), dtype=object)
    for i in range(count):
        matrix[i, :5] = i, i % 7 * 1000, i / 3, f"n{i % 9}", "odd" if i % 2 else None
        matrix[i, 5:] = i if i % 2 else "even", None, str(i).encode(), None, -i * i
    expected = pd.DataFrame(matrix, columns=result.column_names)
    frame = result.as_pandas_dataframe()
    assert frame.equals(expected) and frame.dtypes.tolist() == expected.dtypes.tolist()
    pd.testing.assert_index_equal(frame.index, expected.index, exact=True)
    pd.testing.assert_index_equal(frame.columns, expected.columns, exact=True)
    assert result.cells.tolist() == matrix.ravel().tolist()


def test_a_result_is_an_arrow_stream_too(tp):
    reader = pa.RecordBatchReader.from_stream(column(tp, 1, 2))
    assert reader.read_all()["x"].to_pylist() == [1, 2]


def test_a_large_table_is_read_in_place_on_several_threads(tp):
    tp.query("""CREATE PERFETTO TABLE t AS
        WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 70000)
        SELECT i << 40 AS wide, iif(i % 3, -i / 4.0, NULL) AS real,
               iif(i % 5, 'n' || (i % 9), NULL) AS s
        FROM n""")
    assert tp.query("SELECT * FROM t").as_arrow_table().to_pydict() == {
        "wide": [i << 40 for i in range(70000)],
        "real": [-i / 4 if i % 3 else None for i in range(70000)],
        "s": [f"n{i % 9}" if i % 5 else None for i in range(70000)],
    }


@pytest.mark.parametrize(
    "rest",
    [
        "",
        "LIMIT 2500",
        "ORDER BY id DESC",
        "LIMIT 1500 OFFSET 9",
        "WHERE dur > 40",
        "ORDER BY dur DESC, id LIMIT 2900",
    ],
)
def test_columns_read_in_place_equal_those_that_sqlite_computes(rest):
    rng = random.Random(1)
    events = [
        dict(ph="X", tid=1, ts=100 * i, dur=rng.randrange(90), name=f"n{rng.randrange(50)}")
        | (dict(cat="some") if i % 3 else {})
        for i in range(3000)
    ]
    names = ["id", "ts", "dur", "name", "category", "parent_id"]
    with vivace.TraceProcessor(chrome(*events).encode()) as tp:
        plain = tp.query(f"SELECT {', '.join(names)} FROM slice {rest}")
        computed = ", ".join(f"coalesce({name}, NULL) AS {name}" for name in names)
        expected = tp.query(f"SELECT {computed} FROM slice {rest}")
    assert len(plain) > 1000
    assert plain.as_arrow_table().to_pylist() == [vars(row) for row in expected]
