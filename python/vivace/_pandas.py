"""Results as pandas DataFrames."""

import numpy as np
import pandas as pd

from vivace import _native
from vivace.common.query_result_iterator import QueryResultIterator

# Below this, pandas reads the texts from objects sooner than it sets up each column.
ROWS_FOR_ARROW = 5_000
NULL_AND_TEXT = 0b1001  # the kinds of value, as in src/sql/result.h


def typed_frame(result: QueryResultIterator) -> pd.DataFrame:
    table = result.as_arrow_table()
    # Left to itself, pyarrow makes reals of integers beside a NULL, and so rounds timestamps.
    frame: pd.DataFrame = table.to_pandas(
        types_mapper=lambda type: pd.Int64Dtype() if type == "int64" else None
    )
    frame.columns = pd.Index(result.column_names)
    return frame


def object_frame(result: QueryResultIterator, rows: _native.Rows) -> pd.DataFrame:
    """The frame that pandas makes of a matrix of objects, in which it may find columns of text."""
    if len(rows) >= ROWS_FOR_ARROW:
        text_type = pd.Series([""]).dtype
        if isinstance(text_type, pd.StringDtype) and text_type.storage == "pyarrow":
            return _frame_with_arrow_texts(result, rows, text_type)
    cells = np.empty((result.column_count, len(rows)), dtype=object)
    for number, slots in enumerate(cells):
        rows.fill(number, slots)
    return pd.DataFrame(cells.T, columns=result.column_names, copy=False)


def _frame_with_arrow_texts(
    result: QueryResultIterator, rows: _native.Rows, text_type: pd.StringDtype
) -> pd.DataFrame:
    columns = {}
    for number, (kinds, column) in enumerate(
        zip(rows.kinds(), result.as_arrow_table().columns, strict=True)
    ):
        if not kinds & ~NULL_AND_TEXT and column.null_count < len(rows):
            columns[number] = pd.Series(column, dtype=text_type, copy=False)
        else:
            slots = np.empty(len(rows), dtype=object)
            rows.fill(number, slots)
            columns[number] = pd.Series(slots, dtype=object, copy=False)
    frame = pd.DataFrame(columns, copy=False)
    frame.columns = pd.Index(result.column_names)
    return frame
