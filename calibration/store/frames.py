"""Reads many rows into a frame. They travel as JSON, which Arrow reads without making a Python value of each cell."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pyarrow as pa
from pyarrow import json as arrow_json

from calibration.store.database import Database

_ROWS_AT_ONCE = 50_000
_ARROW_TYPES = {"str": pa.large_string(), "int64": pa.int64(), "bool": pa.int64(), "float64": pa.float64()}


def frame_of(db: Database, table: str, types: Mapping[str, str], condition: str, after: int = 0) -> pd.DataFrame:
    """The rows that meet `condition` and whose id is past `after`, indexed by id and in its order."""
    types = {"id": "int64", **types}
    lists = ", ".join(f"'{name}', json_group_array({name})" for name in types)
    sql = f"""SELECT count(*), max(id), CAST(json_object({lists}) AS BLOB) FROM (
                  SELECT {", ".join(types)} FROM {table} WHERE id > ? AND {condition} ORDER BY id LIMIT {_ROWS_AT_ONCE}
              )"""
    schema = pa.schema({name: pa.list_(_ARROW_TYPES[kind]) for name, kind in types.items()})
    pieces = []
    # Arrow reads one piece while SQLite writes the next.
    with ThreadPoolExecutor(1) as reader:
        count = _ROWS_AT_ONCE
        while count == _ROWS_AT_ONCE:
            count, after, written = db.execute(sql, [after]).fetchone()
            pieces.append(reader.submit(_columns_in, written, schema))
    frame: pd.DataFrame = pa.concat_tables(piece.result() for piece in pieces).combine_chunks().to_pandas()
    return frame.astype(types).set_index("id")


def _columns_in(lists: bytes, schema: pa.Schema) -> pa.Table:
    reading = arrow_json.ReadOptions(block_size=len(lists) + 1, use_threads=False)
    row = arrow_json.read_json(pa.BufferReader(lists), reading, arrow_json.ParseOptions(explicit_schema=schema))
    return pa.table({name: row[name].chunk(0).flatten() for name in schema.names})
