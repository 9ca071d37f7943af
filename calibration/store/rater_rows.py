"""Withdraws the raters that only undone imports brought, and works out anew what each imported judge came after."""

from typing import Any, NamedTuple

from calibration.errors import InputError, quote
from calibration.judge_settings import JudgeSettings
from calibration.store.database import IN_FORCE, Database, rows, standing, value
from calibration.store.item_rows import FREED_NAME
from calibration.study import JUDGE


class Arrival(NamedTuple):
    """What the study held when a judge's first labels came."""

    had_results: bool
    last_round: int


def settle_raters(db: Database, study_id: int) -> None:
    sql = f"SELECT DISTINCT rater_id FROM labels WHERE study_id = ? AND {standing()}"
    labelling = {rater_id for (rater_id,) in db.execute(sql, [study_id])}
    sql = f"""SELECT id, coalesce(former_name, name) AS name, kind, former_name IS NOT NULL AS is_withdrawn,
                     json_extract(settings, '$.source') AS source, import_id IS NULL AS is_own,
                     import_id IS NULL OR import_id IN {IN_FORCE} AS is_meant
              FROM raters WHERE study_id = ? ORDER BY id"""
    # By name, the last row so far. A rescaled version comes after its source.
    is_wanted: dict[str, bool] = {}
    returning = []
    for rater in rows(db, sql, study_id):
        if rater["source"]:
            wanted = rater["is_meant"] and is_wanted.get(rater["source"], False)
        else:
            wanted = rater["is_own"] or rater["id"] in labelling
        if wanted or not rater["is_withdrawn"]:
            is_wanted[rater["name"]] = wanted
        if wanted and rater["is_withdrawn"]:
            returning.append(rater)
        elif not wanted and not rater["is_withdrawn"]:
            db.execute(f"UPDATE raters SET former_name = name, name = {FREED_NAME} WHERE id = ?", [rater["id"]])
    for rater in returning:
        _bring_back(db, study_id, rater)


def _bring_back(db: Database, study_id: int, rater: dict[str, Any]) -> None:
    """A person whose name is in use again stays withdrawn, and their labels count under that name."""
    kind = value(db, "SELECT kind FROM raters WHERE study_id = ? AND name = ?", study_id, rater["name"])
    if kind is None:
        db.execute("UPDATE raters SET name = former_name, former_name = NULL WHERE id = ?", [rater["id"]])
    elif JUDGE in (kind, rater["kind"]):
        raise InputError(
            f"The name {quote(rater['name'])} has since been given to another rater. Undo the import that brought "
            "that one, or import this file again."
        )


def arrivals(db: Database, study_id: int) -> dict[int, Arrival]:
    """Of each imported judge that has labels, by its id."""
    sql = f"""SELECT rater_id, min(given.import_id) FROM (
                  SELECT rater_id, import_id FROM labels WHERE study_id = ?1
                  UNION ALL SELECT rater_id, again.import_id FROM restated_labels again
                  JOIN labels ON labels.id = label_id WHERE again.study_id = ?1
              ) given JOIN raters ON raters.id = rater_id
              WHERE given.import_id IN {IN_FORCE} AND kind = 'judge' AND fingerprint IS NULL GROUP BY rater_id"""
    first_imports = dict(db.execute(sql, [study_id]).fetchall())
    before = {import_id: _before(db, study_id, import_id) for import_id in set(first_imports.values())}
    return {rater_id: before[import_id] for rater_id, import_id in first_imports.items()}


def _before(db: Database, study_id: int, import_id: int) -> Arrival:
    earlier = f"(SELECT id FROM {IN_FORCE} WHERE id < ?2)"
    sql = f"""SELECT count(DISTINCT kind) FILTER (WHERE label != '') = 2,
                     coalesce(max(round) FILTER (WHERE kind = 'human'), 0)
              FROM labels JOIN raters ON raters.id = rater_id
              WHERE labels.study_id = ?1 AND labels.id <= (SELECT after_label FROM imports WHERE id = ?2)
                  AND {standing(earlier)}"""
    had_results, last_round = db.execute(sql, [study_id, import_id]).fetchone()
    return Arrival(bool(had_results), last_round)


def follow_arrivals(db: Database, study_id: int, before: dict[int, Arrival]) -> None:
    """A judge that was tuned only by coming after an undone import is not, and is again when that is brought back."""
    for rater_id, now in arrivals(db, study_id).items():
        then = before.get(rater_id, now)
        sql = """SELECT id, tuned, settings FROM raters WHERE study_id = ?1
                 AND (id = ?2 OR json_extract(settings, '$.source') = (SELECT name FROM raters WHERE id = ?2))"""
        for version in rows(db, sql, study_id, rater_id):
            settings = JudgeSettings.model_validate_json(version["settings"])
            tuned = version["tuned"]
            if tuned == then.had_results and not settings.vouched_for:
                tuned = now.had_results
            if settings.first_round == then.last_round:
                settings = settings.model_copy(update={"first_round": now.last_round})
            sql = "UPDATE raters SET tuned = ?, settings = ? WHERE id = ?"
            db.execute(sql, [tuned, settings.model_dump_json(), version["id"]])
