"""Results as pandas DataFrames."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from vivace import _native
from vivace.common.query_result_iterator import QueryResultIterator

if TYPE_CHECKING:
    import pyarrow as pa

# Below this, pandas reads the texts from objects sooner than it sets up each column.
ROWS_FOR_ARROW = 5_000
NULL_AND_TEXT = 0b1001  # the kinds of value, as in src/sql/result.h


def typed_frame(result: QueryResultIterator) -> pd.DataFrame:
    # pyarrow would copy a whole table twice.
    return _frame_of(result, map(_typed_series, result.as_arrow_table().columns))


def _typed_series(column: pa.ChunkedArray) -> pd.Series[Any]:
    # Left to itself, pyarrow makes reals of integers beside a NULL, and so rounds timestamps.
    mapper = (lambda _: pd.Int64Dtype()) if column.type == "int64" else None
    series: pd.Series[Any] = column.to_pandas(types_mapper=mapper)
    return series.copy() if column.type == "double" else series  # which would be read-only


def object_frame(result: QueryResultIterator, rows: _native.Rows) -> pd.DataFrame:
    """The frame that pandas makes of a matrix of objects, in which it may find columns of text."""
    if len(rows) >= ROWS_FOR_ARROW:
        text_type = pd.Series([""]).dtype
        if isinstance(text_type, pd.StringDtype) and text_type.storage == "pyarrow":
            return _frame_of(result, _series_with_arrow_texts(result, rows, text_type))
    cells = np.empty((result.column_count, len(rows)), dtype=object)
    for number, slots in enumerate(cells):
        rows.fill(number, slots)
    return pd.DataFrame(cells.T, columns=result.column_names, copy=False)


def _series_with_arrow_texts(
    result: QueryResultIterator, rows: _native.Rows, text_type: pd.StringDtype
) -> Iterator[pd.Series[Any]]:
    columns = zip(rows.kinds(), result.as_arrow_table().columns, strict=True)
    for number, (kinds, column) in enumerate(columns):
        if not kinds & ~NULL_AND_TEXT and column.null_count < len(rows):
            yield pd.Series(column, dtype=text_type, copy=False)
        else:
            slots = np.empty(len(rows), dtype=object)
            rows.fill(number, slots)
            yield pd.Series(slots, dtype=object, copy=False)


def _frame_of(result: QueryResultIterator, columns: Iterable[pd.Series[Any]]) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = pd.Index(result.column_names)  # which may repeat
    return frame
