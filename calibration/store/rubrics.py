"""A study's rubric, and the versions of its criteria."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from calibration.errors import quote
from calibration.rubric import MISSING_VALUES, Criterion, Rubric, plain
from calibration.store.database import VISIBLE, Database, insert, rows, standing, touch, value
from calibration.store.studies import study_by_id, update_study

_NO_IMPORT = -1


@dataclass(frozen=True)
class Version:
    """One version of a criterion. With no `criterion`, its scale is still inferred from the labels."""

    id: int
    name: str
    number: int
    criterion: Criterion | None
    current: bool


def versions(db: Database, study_id: int) -> list[Version]:
    """The current ones come first, in the rubric's order."""
    sql = f"SELECT * FROM criteria WHERE study_id = ? AND {VISIBLE} ORDER BY position IS NULL, position, id"
    return [
        Version(
            row["id"],
            row["name"],
            row["version"],
            Criterion.model_validate_json(row["definition"]) if row["definition"] else None,
            row["position"] is not None,
        )
        for row in rows(db, sql, study_id)
    ]


def asked_criteria(db: Database, study_id: int) -> dict[int, Criterion]:
    """What raters are asked now, by the id of its version."""
    return {v.id: v.criterion for v in versions(db, study_id) if v.current and v.criterion}


def latest_first(stored: list[Version], name: str | None) -> list[Version]:
    """The versions of one criterion, starting with the one in the rubric."""
    namesakes = [version for version in stored if version.name == name]
    return sorted(namesakes, key=lambda version: (version.current, version.number), reverse=True)


def version_for(db: Database, study_id: int, criterion: Criterion) -> Version | None:
    """The stored version that a file's `criterion` can take the place of, or None when it needs a new one.

    It may fill in the blanks of the latest version. An earlier one must have the same words.
    """
    namesakes = latest_first(versions(db, study_id), criterion.name)
    for version in namesakes:
        old_words = version.criterion.words if version.criterion else {}
        fills_in = version is namesakes[0] and old_words.items() <= criterion.words.items()
        if (fills_in or old_words == criterion.words) and has_the_scale(db, study_id, version, criterion):
            return version
    if namesakes and not is_in_use(db, study_id, namesakes[0]):
        return namesakes[0]
    return None


def has_the_scale(db: Database, study_id: int, version: Version, criterion: Criterion) -> bool:
    """Whether the labels given under `version` can be read on the scale of `criterion`."""
    if old := version.criterion:
        return old.scale == criterion.scale and set(old.order) == set(criterion.order)
    sql = f"""SELECT DISTINCT label FROM labels JOIN raters ON raters.id = rater_id WHERE labels.study_id = ?
              AND criterion_id = ? AND kind = 'human' AND left_out IS NULL AND {standing()}"""
    labels = [row["label"] for row in rows(db, sql, study_id, version.id)]
    return all(criterion.level(label) or plain(label) in MISSING_VALUES for label in labels)


def is_in_use(db: Database, study_id: int, version: Version) -> bool:
    """Once a round is open, a vote may be waiting in someone's browser. An undone import's labels may come back."""
    sql = """SELECT 1 FROM rounds WHERE study_id = ?1
             UNION ALL SELECT 1 FROM labels WHERE study_id = ?1 AND criterion_id = ?2"""
    return bool(value(db, sql, study_id, version.id))


def add_version(db: Database, study_id: int, name: str, import_id: int | None = None) -> int:
    last = value(db, "SELECT max(version) FROM criteria WHERE study_id = ? AND name = ?", study_id, name) or 0
    return insert(db, "criteria", study_id=study_id, name=name, version=last + 1, import_id=import_id)


def new_version_note(name: str) -> str:
    return f"{quote(name)} has a new version. Labels given under the earlier one are kept but no longer count."


def set_current(db: Database, study_id: int, criteria: dict[int, Criterion | None]) -> None:
    db.execute("UPDATE criteria SET position = NULL WHERE study_id = ?", [study_id])
    for position, (version_id, criterion) in enumerate(criteria.items()):
        definition = criterion and criterion.model_dump_json()
        db.execute("UPDATE criteria SET position = ?, definition = ? WHERE id = ?", [position, definition, version_id])


def fix_inferred_scales(db: Database, study_id: int, rubric: Rubric) -> None:
    """Touches nothing else, since the rubric may have been edited after `rubric` was read."""
    sql = """UPDATE criteria SET definition = ?
             WHERE study_id = ? AND name = ? AND position IS NOT NULL AND definition IS NULL"""
    db.conn.executemany(sql, [(criterion.model_dump_json(), study_id, criterion.name) for criterion in rubric.criteria])


def change_rubric(
    db: Database,
    study_id: int,
    criteria: dict[int, Criterion | None],
    settings: Mapping[str, Any],
    import_id: int = _NO_IMPORT,
) -> bool:
    """A rubric that is reworded once there are results may have been fitted to them, which makes later judges tuned.

    Returns whether this change does that. Labels that come in the same import were not seen before it.
    """
    wording_before = _wording(db, study_id)
    set_current(db, study_id, criteria)
    touch(db, study_id)
    if settings:
        update_study(db, study_id, **settings)
    is_reworded = _wording(db, study_id) != wording_before and _had_results(db, study_id, import_id)
    if is_reworded:
        update_study(db, study_id, reworded=True)
    return is_reworded


def _wording(db: Database, study_id: int) -> set[str]:
    criteria = list(asked_criteria(db, study_id).values())
    return Rubric(guidelines=study_by_id(db, study_id).guidelines).with_criteria(criteria).wording


def _had_results(db: Database, study_id: int, import_id: int) -> bool:
    answered = f"""SELECT rater_id FROM labels
                   WHERE study_id = ?1 AND label != '' AND import_id IS NOT ?2 AND {standing()}"""
    kinds = f"SELECT count(DISTINCT kind) FROM raters WHERE id IN ({answered})"
    return bool(value(db, kinds, study_id, import_id) == 2)
