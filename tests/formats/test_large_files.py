import io
import json

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from calibration.errors import InputError
from calibration.formats import csv_file, grid, json_reading, reading
from calibration.formats.any_file import read_grid
from calibration.formats.reading import Reading, Source
from tests.formats.readings import refusal
from tests.support.studies import labels

RECORDS = [{"item": n, "response": f"é\n{n}" * n, "score": 7.5, **({"late": "x"} if n > 20 else {})} for n in range(30)]


def read(name, text):
    """The cells with their rows' numbers, or the refusal."""
    try:
        return read_grid(Source(name, text.encode()), Reading()).cells.to_csv()
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("spoil", [str, lambda text: text[:-9], lambda text: text.replace('"item": 17', '"item" 17')])
@pytest.mark.parametrize(
    "text", [json.dumps(RECORDS), json.dumps(RECORDS, indent=1), "\n".join(map(json.dumps, RECORDS))]
)
def test_json_read_through_a_small_window_gives_the_same_cells_or_the_same_fault(text, spoil, monkeypatch):
    whole = read("a.json", spoil(text))
    for module in (json_reading, grid):
        monkeypatch.setattr(module, "PIECE_CHARACTERS", 7)
    assert read("a.json", spoil(text)) == whole


@settings(max_examples=200)
@given(st.lists(st.sampled_from(["1", "NA", " é", ",", ",", "\n", "\r\n", "\r", "\\", "1,b\n", "item,label\n"])))
def test_the_quick_reader_agrees_with_the_careful_one(pieces):
    text = "A title\n\nitem,label\n" + "".join(pieces)
    quick = read("a.csv", text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_file, "_read_quickly", lambda *_: None)
        assert read("a.csv", text) == quick


def test_empty_formatted_rows_leave_the_others_their_numbers():
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet, bordered = book.add_worksheet(), book.add_format({"border": 1})
        filled = {0: ["item", "label"], 1: ["1", "a"], 40: ["2", "b"]}
        for row in range(200):
            sheet.write_row(row, 0, filled.get(row, [None, None]), bordered)
    cells = read_grid(Source("a.xlsx", data.getvalue()), Reading()).cells
    assert cells["label"].to_dict() == {2: "a", 41: "b"}


def test_too_many_labels_are_refused_however_they_are_laid_out(monkeypatch):
    monkeypatch.setattr(reading, "MOST_ROWS", 10)
    assert "limit of 10 rows" in refusal("item,label\n" + "1,a\n" * 11)
    assert "limit of 10 rows" in refusal("item,rater_1,rater_2,rater_3\n" + "".join(f"{n},a,a,b\n" for n in range(4)))


@pytest.mark.parametrize("values", [range(150), [f"kind {n}" for n in range(150)]])
def test_too_many_levels_are_refused_with_the_limit(values):
    assert "limit of 101 levels" in refusal(labels("ann", values))
