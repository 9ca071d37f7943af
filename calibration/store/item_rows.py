"""Withdraws the rows of items whose texts are taken back, with the votes on them, and brings them back.

A withdrawn row keeps its votes and its place in rounds, and gives up its key to whichever row next has that id.
"""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from calibration.digest import digest
from calibration.store.database import IN_FORCE, Database, rows

# Keys and names are stored trimmed, so none can be like this.
FREED_NAME = "' withdrawn ' || id"


class Side(NamedTuple):
    case_id: int
    system: str | None
    response: int | None


class ItemRow(NamedTuple):
    """Responses are the ids of their texts. `shown` is set while the row is withdrawn."""

    id: int
    key: str
    case_id: int
    system_a: str | None
    response_a: int | None
    system_b: str | None
    response_b: int | None
    made_by_round: bool
    shown: str | None

    @property
    def is_withdrawn(self) -> bool:
        return self.shown is not None

    @property
    def sides(self) -> list[Side]:
        both = [Side(self.case_id, self.system_a, self.response_a), Side(self.case_id, self.system_b, self.response_b)]
        return [side for side in both if side.response is not None]


def item_rows(db: Database, study_id: int) -> list[ItemRow]:
    sql = """SELECT id, coalesce(former_key, key), case_id, system_a, response_a, system_b, response_b, made_by_round,
                    shown FROM items WHERE study_id = ? ORDER BY id"""
    return list(map(ItemRow._make, db.execute(sql, [study_id])))


def withdrawn_keys(db: Database, study_id: int) -> list[str]:
    sql = "SELECT former_key FROM items WHERE study_id = ? AND former_key IS NOT NULL"
    return [key for (key,) in db.execute(sql, [study_id])]


def withdraw(db: Database, ids: Iterable[int]) -> None:
    sql = f"UPDATE items SET former_key = key, key = {FREED_NAME}, shown = ? WHERE id = ?"
    db.conn.executemany(sql, [(_shown(db, item_id), item_id) for item_id in ids])


def renew(db: Database, ids: Collection[int]) -> None:
    """Puts a copy with no votes in the place of each row, before its texts are changed."""
    withdraw(db, ids)
    copied = "study_id, case_id, system_a, response_a, system_b, response_b, made_by_round, after_round, import_id"
    sql = f"INSERT INTO items (key, {copied}) SELECT former_key, {copied} FROM items WHERE id = ?"
    db.conn.executemany(sql, [(item_id,) for item_id in ids])


def _shown(db: Database, item_id: int) -> str:
    sql = """SELECT prompt, context, reference, response_a, response_b
             FROM items JOIN cases ON cases.id = case_id WHERE items.id = ?"""
    return digest(*db.conn.execute(sql, [item_id]).fetchone())


def settle_items(db: Database, study_id: int) -> None:
    """Once the files' items have changed: brings back the rows whose texts are back, and withdraws stranded pairs."""
    _revive_twins(db, study_id)
    stored = item_rows(db, study_id)
    live = [row for row in stored if not row.is_withdrawn]
    given = {side for row in live if not row.made_by_round for side in row.sides}
    named = _named_by_files(db, study_id)
    stranded = [row for row in live if row.made_by_round and not given.issuperset(row.sides)]
    withdraw(db, [row.id for row in stranded if row.key not in named])

    taken = {row.key for row in live}
    for row in stored:
        could_be_made = row.made_by_round and row.key not in taken and given.issuperset(row.sides)
        if could_be_made and row.shown == _shown(db, row.id):
            _revive(db, row.id)
            taken.add(row.key)


def _revive_twins(db: Database, study_id: int) -> None:
    """Of the rows with one key and the same texts, the first is the one that raters were given."""
    stored = item_rows(db, study_id)
    live = {row.key: row for row in stored if not row.is_withdrawn}
    for row in stored:
        successor = live.get(row.key)
        if successor is None or successor.id <= row.id or row.shown != _shown(db, successor.id):
            continue
        withdraw(db, [successor.id])
        sql = "UPDATE items SET case_id = ?, system_a = ?, system_b = ? WHERE id = ?"
        db.execute(sql, [successor.case_id, successor.system_a, successor.system_b, row.id])
        _revive(db, row.id)
        live[row.key] = row


def _revive(db: Database, item_id: int) -> None:
    db.conn.execute("UPDATE items SET key = former_key, former_key = NULL, shown = NULL WHERE id = ?", [item_id])


def _named_by_files(db: Database, study_id: int) -> set[str]:
    sql = f"""SELECT named.value AS key FROM statements, json_each(keys) named
              WHERE study_id = ? AND about = 'items' AND import_id IN {IN_FORCE}"""
    return {row["key"] for row in rows(db, sql, study_id)}
