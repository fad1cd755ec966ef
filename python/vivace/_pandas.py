"""Results as pandas DataFrames."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from vivace.common.query_result_iterator import QueryResultIterator

if TYPE_CHECKING:
    import pyarrow as pa

TAKES_BLOCKS = int(pd.__version__.partition(".")[0]) >= 3


def typed_frame(result: QueryResultIterator) -> pd.DataFrame:
    # pyarrow would copy a whole table twice.
    columns = map(_typed_series, result.as_arrow_table().columns)
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False)
    frame.columns = pd.Index(result.column_names)  # which may repeat
    return frame


def _typed_series(column: pa.ChunkedArray) -> pd.Series[Any]:
    # Left to itself, pyarrow makes reals of integers beside a NULL, and so rounds timestamps.
    mapper = (lambda _: pd.Int64Dtype()) if column.type == "int64" else None
    series: pd.Series[Any] = column.to_pandas(types_mapper=mapper)
    return series.copy() if column.type == "double" else series  # which would be read-only


def object_frame(result: QueryResultIterator) -> pd.DataFrame:
    """The frame that pandas makes of a matrix of objects, in which it may find columns of text."""
    names = pd.Index(result.column_names)
    if TAKES_BLOCKS and getattr(names.dtype, "storage", None) == "pyarrow":
        return _frame_with_arrow_texts(result, names)
    return pd.DataFrame(result._objects(list(range(len(names)))).T, columns=names, copy=False)


def _frame_with_arrow_texts(result: QueryResultIterator, names: pd.Index[Any]) -> pd.DataFrame:
    """Texts go into the type that pandas chose for the names, without ever being objects."""
    from pandas.api.internals import create_dataframe_from_blocks

    texts = result._rows.text_columns()
    others = [number for number in range(len(names)) if number not in texts]
    blocks: list[Any] = [(result._objects(others), np.array(others))] if others else []
    if texts:
        text_type: Any = names.dtype
        columns = result.as_arrow_table().columns
        blocks += [(text_type.__from_arrow__(columns[n]), np.array([n])) for n in texts]
    frame: pd.DataFrame = create_dataframe_from_blocks(blocks, pd.RangeIndex(len(result)), names)
    return frame
