"""Makes a study's cases and items what the imports in force say, when one import is undone or brought back."""

from calibration.formats.statements import STATED_OF_CASES
from calibration.store.database import Database, insert, rows
from calibration.store.import_records import ImportRecord
from calibration.store.item_rows import ItemRow, item_rows, renew, settle_items, withdraw
from calibration.store.statements import Testimony, Values
from calibration.store.stored_texts import KEY_COLUMNS
from calibration.store.studies import study_by_id
from calibration.study import OWN_CASE, RESPONSE_FIELDS, SHOWN_CASE_FIELDS, SIDE_FIELDS, split_of
from calibration.text_store import text_key


class Retelling:
    """Inside a write transaction in which the import has just been marked as undone, or as not."""

    def __init__(self, db: Database, study_id: int, record: ImportRecord) -> None:
        self._db = db
        self._study_id = study_id
        self._record = record
        self._seed = study_by_id(db, study_id).seed
        cases = rows(db, "SELECT * FROM cases WHERE study_id = ?", study_id)
        self._case_ids = {case["key"]: case["id"] for case in cases}
        self._cases = {case["key"]: _given(case, STATED_OF_CASES) for case in cases}
        case_keys = {case["id"]: case["key"] for case in cases}
        self._rows = {row.key: row for row in item_rows(db, study_id) if not row.is_withdrawn}
        self._items = {key: _given(row._asdict(), SIDE_FIELDS) for key, row in self._rows.items()}
        for key, row in self._rows.items():
            self._items[key]["case"] = case_keys[row.case_id]

    def run(self) -> None:
        of_cases = Testimony(self._db, self._study_id, "cases", self._cases)
        of_items = Testimony(self._db, self._study_id, "items", self._items)
        if self._record.is_undone:
            of_cases.keep(self._record.id)
            of_items.keep(self._record.id)
        made = {key for key, row in self._rows.items() if row.made_by_round}
        case_keys = of_cases.keys_of(self._record.id)
        item_keys = of_items.keys_of(self._record.id) - made
        stated_cases = of_cases.agreed(self._cases.keys())
        cases = {key: stated_cases.get(key, {}) for key in case_keys}
        items = of_items.agreed(item_keys)
        for key, item in items.items():
            item.setdefault("case", OWN_CASE + key)

        gone = (item_keys - items.keys()) & self._rows.keys()
        withdraw(self._db, [self._rows[key].id for key in gone])
        kept = [row for key, row in self._rows.items() if key not in gone]
        renew(self._db, [row.id for row in kept if self._outlives_its_votes(row, items, cases)])
        self._write_cases(cases)
        self._write_items(items)
        settle_items(self._db, self._study_id)
        self._hide_unnamed_cases(stated_cases)
        if not self._record.is_undone:
            of_cases.release(self._record.id)
            of_items.release(self._record.id)

    def _outlives_its_votes(self, row: ItemRow, items: Values, cases: Values) -> bool:
        """Whether the item stays, but without something that raters were shown."""
        old = self._items[row.key]
        new = items.get(row.key, old)
        if _loses(old, new, RESPONSE_FIELDS):
            return True
        old_case = self._cases[old["case"]]
        new_case = cases.get(new["case"], self._cases.get(new["case"], {}))
        if not _loses(old_case, new_case, SHOWN_CASE_FIELDS):
            return False
        # Votes from before the import were given without its part of the case.
        sql = "SELECT min(id) FROM labels WHERE item_id = ? AND import_id IS NULL"
        [first_vote] = self._db.conn.execute(sql, [row.id]).fetchone()
        return first_vote is not None and first_vote > self._record.after_label

    def _write_cases(self, cases: Values) -> None:
        columns = [*STATED_OF_CASES, *KEY_COLUMNS.values()]
        sql = f"UPDATE cases SET {', '.join(f'{name} = ?' for name in columns)} WHERE id = ?"
        for key, case in cases.items():
            if case != self._cases[key]:
                text_keys = [text_key(str(case[name])) if name in case else None for name in KEY_COLUMNS]
                self._db.conn.execute(sql, [*map(case.get, STATED_OF_CASES), *text_keys, self._case_ids[key]])

    def _write_items(self, items: Values) -> None:
        columns = ["case_id", *SIDE_FIELDS]
        sql = f"""INSERT INTO items (study_id, import_id, key, {", ".join(columns)}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
                  ON CONFLICT DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in columns)}"""
        for key, item in items.items():
            if item != self._items.get(key):
                values = [self._case_id(item["case"]), *map(item.get, SIDE_FIELDS)]
                self._db.conn.execute(sql, [self._study_id, self._record.id, key, *values])

    def _case_id(self, key: str) -> int:
        if key not in self._case_ids:
            split = split_of(self._seed, key)
            self._case_ids[key] = insert(self._db, "cases", study_id=self._study_id, key=key, split=split)
        return int(self._case_ids[key])

    def _hide_unnamed_cases(self, stated: Values) -> None:
        in_use = {row.case_id for row in item_rows(self._db, self._study_id) if not row.is_withdrawn}
        changes = [(key not in stated and id_ not in in_use, id_) for key, id_ in self._case_ids.items()]
        self._db.conn.executemany("UPDATE cases SET withdrawn = ?1 WHERE id = ?2 AND withdrawn != ?1", changes)


def _given(row: dict[str, object], fields: list[str]) -> dict[str, object]:
    return {name: row[name] for name in fields if row[name] is not None}


def _loses(old: dict[str, object], new: dict[str, object], fields: list[str]) -> bool:
    return any(name in old and old[name] != new.get(name) for name in fields)
