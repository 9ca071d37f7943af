"""The numbers, lists and objects that a tool writes into a sheet's cells as text."""

import ast
import math
import re
import warnings
from typing import Any

from calibration.formats.json_records import as_text
from calibration.formats.reading import MOST_CHARACTERS
from calibration.messages.json_text import json_in
from calibration.rubric import MISSING_VALUES, plain

# A quoted text, or the gap where NumPy prints no comma between two objects.
_TEXT_OR_GAP = re.compile(r"""(?P<text>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")|\}\s+\{""")


def is_blank(cell: Any) -> bool:
    return plain(as_text(cell) or "") in MISSING_VALUES


def number_in(cell: Any) -> float | None:
    try:
        number = float(str(cell).replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def objects_in(cell: Any) -> list[dict[str, Any]] | None:
    """A list of objects, which pandas writes to CSV in Python's notation."""
    if isinstance(cell, str) and cell.startswith("[{"):
        cell = json_in(cell) or _python_value(cell)
    if isinstance(cell, list) and all(isinstance(entry, dict) for entry in cell):
        return cell
    return None


def _python_value(text: str) -> Any:
    with_commas = _TEXT_OR_GAP.sub(lambda found: found["text"] or "}, {", text[:MOST_CHARACTERS])
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(with_commas)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        return None
