"""Tables as Parquet files."""

import os
import tempfile
from collections.abc import Callable, Iterable
from urllib.parse import quote

from vivace._optional import needs
from vivace._options import Path
from vivace.common.query_result_iterator import QueryResultIterator


def write_tables(
    query: Callable[[str], QueryResultIterator], names: Iterable[str], folder: Path, mode: int
) -> None:
    """Writes FOLDER/NAME.parquet for each. They replace earlier files only once all are whole."""
    with needs("pyarrow"):
        from pyarrow import parquet
    os.makedirs(folder, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as staging:
        # The arguments come last, since reading ftrace_event adds to them.
        for name in sorted(names, key=lambda name: name.lower() == "args"):
            escaped = name.replace('"', '""')
            table = query(f'SELECT * FROM "{escaped}"').as_arrow_table()
            path = os.path.join(staging, quote(name, safe="") + ".parquet")
            with open(os.open(path, os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
                parquet.write_table(table, file)
        for written in os.listdir(staging):
            os.replace(os.path.join(staging, written), os.path.join(folder, written))
