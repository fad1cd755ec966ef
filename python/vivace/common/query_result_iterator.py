"""What a query returns."""

from __future__ import annotations

import functools
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Self

from vivace import _native
from vivace._optional import needs

if TYPE_CHECKING:
    import numpy as np
    import numpy.typing as npt
    import pandas as pd
    import polars as pl
    import pyarrow as pa


class Row:
    """Has an attribute for each column."""

    if TYPE_CHECKING:

        def __getattr__(self, column: str) -> Any: ...

    def __repr__(self) -> str:
        return repr(vars(self))


class QueryResultIterator:
    """The rows of a query, which outlive their processor.

    Iterating uses them up, but `len` and the conversions always cover all of them.
    """

    def __init__(self, rows: _native.Rows) -> None:
        self._rows = rows
        self.column_names = list(rows.names())
        self.column_count = len(self.column_names)
        self.row_count = len(rows)
        self.cell_count = self.row_count * self.column_count

    @functools.cached_property
    def cells(self) -> npt.NDArray[np.object_]:
        """Every value, row after row."""
        return self._objects(list(range(self.column_count))).T.ravel()

    def __len__(self) -> int:
        return self.row_count

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Row:
        return self._rows.next_row(Row)

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self._rows.arrow()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.as_arrow_table().__arrow_c_stream__(requested_schema)

    def as_arrow_table(self) -> pa.Table:
        """Each column has the first of int64, double, string and binary that holds it exactly."""
        with needs("pyarrow"):
            import pyarrow as pa
        return pa.Table.from_batches([pa.record_batch(self)])

    def as_polars_dataframe(self) -> pl.DataFrame:
        with needs("polars"):
            import polars as pl
        return pl.DataFrame(self)

    def as_pandas_dataframe(self, *, typed: bool = False) -> pd.DataFrame:
        """Numbers are Python objects and NULL is None, as with Perfetto's client.

        With `typed`, which needs pyarrow, columns have the types of `as_arrow_table`,
        and integers are pandas' Int64.
        """
        with needs("pandas"):
            from vivace import _pandas
        return _pandas.typed_frame(self) if typed else _pandas.object_frame(self)

    def _objects(self, columns: list[int]) -> npt.NDArray[np.object_]:
        """A matrix with a row for each of those columns."""
        with needs("numpy"):
            import numpy as np
        owner, address = self._rows.matrix(columns)
        shape = len(columns), self.row_count
        layout = {"version": 3, "shape": shape, "typestr": "|O", "data": (address, False)}
        return np.asarray(SimpleNamespace(owner=owner, __array_interface__=layout))

    Row = Row
