"""A table as one JSON object of objects: by column or rater and then by row, or the other way round."""

from typing import Any

from calibration.domain.column_names import field_named, is_known, names_a_rater

Table = dict[str, dict[str, Any]]


def keyed_records(document: dict[str, Any]) -> list[dict[str, Any]] | None:
    """None unless its keys show which way round it is. It is then a single record."""
    if not document or not all(isinstance(inner, dict) and inner for inner in document.values()):
        return None
    if _is_by_column(document):
        rows: Table = {}
        for column, cells in document.items():
            for key, cell in cells.items():
                rows.setdefault(key, {})[column] = cell
        return _with_ids(rows)
    if _is_by_row(document):
        return _with_ids(document)
    return None


def _is_by_column(table: Table) -> bool:
    keys = {key for cells in table.values() for key in cells}
    if any(map(is_known, keys)):
        return False
    if all(map(names_a_rater, table)):
        return True
    # This is what pandas writes by default.
    return any(map(is_known, table)) and all(key.isdigit() for key in keys)


def _is_by_row(table: Table) -> bool:
    if len(table) < 2 or any(map(is_known, table)):
        return False
    keys = {key for row in table.values() for key in row}
    in_every_row = keys.intersection(*table.values())
    return any(map(is_known, in_every_row)) or all(map(names_a_rater, keys))


def _with_ids(rows: Table) -> list[dict[str, Any]]:
    columns = {column for row in rows.values() for column in row}
    if "item" in map(field_named, columns):
        return list(rows.values())
    return [{"id": key, **row} for key, row in rows.items()]
