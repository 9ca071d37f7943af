"""Reads a whole study into memory."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from calibration.dataframes import are_among, positions
from calibration.judge_settings import JudgeSettings
from calibration.rubric import Criterion, Rubric
from calibration.sample_design import STRATA_FIELDS, Design
from calibration.scale_inference import infer_criterion
from calibration.store.database import IN_FORCE, VISIBLE, Database, path_of, reading, rows, standing
from calibration.store.failure_modes import failure_modes
from calibration.store.frames import frame_of
from calibration.store.rubrics import Version, versions
from calibration.store.stored_texts import KEY_COLUMNS, StoredTexts
from calibration.store.studies import study_by_id
from calibration.study import (
    CASE_FIELDS,
    FACET_FIELDS,
    HeldOutUse,
    Rater,
    Round,
    Study,
    are_pairs,
    are_singles,
    with_rescaled_labels,
)
from calibration.text_store import TextStore


def load_study(db: Database, study_id: int, earlier: Study | None = None) -> Study:
    """Given the study as loaded `earlier`, reads only the labels added since, if nothing else has changed."""
    with reading(db):
        info = study_by_id(db, study_id)
        stored = versions(db, study_id)
        raters = load_raters(db, study_id)
        if earlier and earlier.revision >= info.reshaped:
            texts = earlier.texts
            cases = earlier.cases
            items = earlier.items
            last = int(earlier.labels["id"].to_numpy().max(initial=0))
            labels = pd.concat([earlier.labels, _labels(db, study_id, items, raters, stored, last)], ignore_index=True)
            strata = earlier.strata
            aliases = earlier.case_aliases
            facets = earlier.facets
        else:
            stored_texts = StoredTexts(path_of(db), study_id)
            texts = TextStore(stored_texts.fetch, earlier.texts if earlier else None)
            cases = _cases(db, study_id)
            stored_texts.remember(cases)
            items = _items(db, study_id, cases).reset_index().set_index("key").rename_axis("item")
            cases = cases.reset_index().set_index("key").rename_axis("case")
            labels = _labels(db, study_id, items, raters, stored, 0)
            strata = _strata(db, study_id, items)
            aliases = _case_aliases(db, study_id, cases)
            facets = _facets(db, study_id)
        rounds = load_rounds(db, study_id)
        uses = _held_out_uses(db, study_id)
        designs = _designs(db, study_id, rounds)
        former_names = _former_names(db, study_id)
        modes = failure_modes(db, study_id)
    criteria = (version.criterion or _inferred(version, labels, items) for version in stored if version.current)
    return Study(
        name=info.name,
        rubric=Rubric.model_validate(
            {"threshold": info.threshold, "statistic": info.statistic, "guidelines": info.guidelines}
        ).with_criteria(list(filter(None, criteria))),
        cases=cases,
        items=items,
        labels=labels,
        texts=texts,
        inferred=frozenset(version.name for version in stored if version.current and not version.criterion),
        versions={version.name: version.number for version in stored if version.current},
        raters=raters,
        rounds=rounds,
        designs=designs,
        strata=strata,
        facets=facets,
        failure_modes=modes,
        held_out_uses=uses,
        masks=info.masks,
        case_aliases=aliases,
        former_names=former_names,
        simulated=bool(info.simulated),
        reworded=bool(info.reworded),
        seed=info.seed,
        revision=info.revision,
    )


def _labels(
    db: Database, study_id: int, items: pd.DataFrame, raters: Mapping[str, Rater], stored: list[Version], after: int
) -> pd.DataFrame:
    columns = dict.fromkeys(["item_id", "criterion_id", "rater_id", "round", "attempt"], "int64")
    columns |= dict.fromkeys(
        ["label", "first_shown", "note", "left_out", "origin", "probe", "first_label", "at"], "str"
    )
    columns |= dict.fromkeys(["seconds", "import_id"], "float64")
    labels = frame_of(db, "labels", columns, f"study_id = {study_id:d} AND {standing()}", after)
    by_id = pd.DataFrame(_rater_names(db, study_id), columns=["id", "name", "kind"])
    by_version = pd.DataFrame([(v.id, v.name, v.number) for v in stored], columns=["id", "name", "number"])
    rater = by_id.set_index("id").astype("str")
    version = by_version.set_index("id")
    named = labels.assign(
        item=_look_up(_item_keys(db, study_id, items), labels["item_id"]),
        rater=_look_up(rater["name"], labels["rater_id"]),
        rater_kind=_look_up(rater["kind"], labels["rater_id"]),
        criterion=_look_up(version["name"].astype("str"), labels["criterion_id"]),
        version=_look_up(version["number"].astype("int64"), labels["criterion_id"]),
    )
    named = named.drop(columns=["item_id", "rater_id", "criterion_id"])
    return with_rescaled_labels(named, raters.values()).reset_index()


def _item_keys(db: Database, study_id: int, items: pd.DataFrame) -> "pd.Series[str]":
    """By row id. A file's label on a withdrawn row is on the item that has its key now."""
    sql = "SELECT id, former_key FROM items WHERE study_id = ? AND former_key IS NOT NULL"
    withdrawn = pd.Series(dict(db.execute(sql, [study_id]).fetchall()), dtype="str")
    live = pd.Series(items.index, index=items["id"])
    return pd.concat([live, withdrawn]) if len(withdrawn) else live


def _rater_names(db: Database, study_id: int) -> list[Any]:
    """Each row's id, with the name and kind of the rater that it is now."""
    sql = """SELECT given.id, now.name, now.kind FROM raters given
             JOIN raters now ON now.study_id = given.study_id AND now.name = coalesce(given.former_name, given.name)
             WHERE given.study_id = ?"""
    return db.execute(sql, [study_id]).fetchall()


def _case_aliases(db: Database, study_id: int, cases: pd.DataFrame) -> dict[str, str]:
    sql = f"SELECT alias, key FROM case_aliases WHERE study_id = ? AND import_id IN {IN_FORCE} ORDER BY import_id"
    return {alias: case for alias, case in db.execute(sql, [study_id]) if case in cases.index}


def _facets(db: Database, study_id: int) -> pd.DataFrame:
    sql = (
        f"SELECT case_key, item_key, name, value FROM facets WHERE study_id = ? AND import_id IN {IN_FORCE} ORDER BY id"
    )
    return pd.DataFrame(db.execute(sql, [study_id]).fetchall(), columns=FACET_FIELDS, dtype="str")


def _former_names(db: Database, study_id: int) -> dict[str, str]:
    """A change of meaning is a new version, which has none."""
    sql = """SELECT former.value, name FROM criteria, json_each(former_names) former
             WHERE study_id = ? AND position IS NOT NULL ORDER BY criteria.id"""
    return dict(db.execute(sql, [study_id]).fetchall())


def _inferred(version: Version, labels: pd.DataFrame, items: pd.DataFrame) -> Criterion | None:
    mine = (labels["criterion"] == version.name) & (labels["version"] == version.number)
    if (given := labels[mine & labels["left_out"].isna()]).empty:
        return None
    rated = positions(items.index, given["item"])
    on_pairs = bool(are_pairs(items).to_numpy()[rated].any())
    on_singles = bool(are_singles(items).to_numpy()[rated].any())
    return infer_criterion(version.name, given, on_pairs=on_pairs, on_singles=on_singles)


def _look_up(values: "pd.Series[Any]", ids: "pd.Series[Any]") -> "pd.Series[Any]":
    return values.reindex(ids).set_axis(ids.index)


def _cases(db: Database, study_id: int) -> pd.DataFrame:
    columns = dict.fromkeys(["key", *(KEY_COLUMNS.get(name, name) for name in CASE_FIELDS)], "str")
    cases = frame_of(db, "cases", columns, f"study_id = {study_id:d} AND {VISIBLE} AND NOT withdrawn")
    return cases.set_axis(["key", *CASE_FIELDS], axis="columns")


def _items(db: Database, study_id: int, cases: pd.DataFrame) -> pd.DataFrame:
    texts = pd.Series(dict(db.execute("SELECT id, key FROM texts WHERE study_id = ?", [study_id])), dtype="str")
    columns = dict.fromkeys(["key", "system_a", "system_b", "left_out"], "str")
    columns |= {"case_id": "int64", "after_round": "int64", "response_a": "float64", "response_b": "float64"}
    columns |= {"made_by_round": "bool", "known_answer": "bool"}
    items = frame_of(db, "items", columns, f"study_id = {study_id:d} AND {VISIBLE} AND former_key IS NULL")
    responses = {name: _look_up(texts, items[name]) for name in ("response_a", "response_b")}
    return items.assign(case=_look_up(cases["key"], items["case_id"]), **responses).drop(columns="case_id")


def load_raters(db: Database, study_id: int) -> dict[str, Rater]:
    leads = "EXISTS (SELECT 1 FROM people p WHERE p.study_id IS NULL AND p.name = raters.name)"
    sql = f"SELECT *, {leads} AS leads FROM raters WHERE study_id = ? AND {VISIBLE} AND former_name IS NULL ORDER BY id"
    raters: dict[str, Rater] = {}
    for row in rows(db, sql, study_id):
        settings = JudgeSettings.model_validate_json(row["settings"])
        caller = raters[settings.source].id if settings.source else row["id"]
        raters[row["name"]] = Rater(
            name=row["name"],
            kind=row["kind"],
            id=row["id"],
            excluded=bool(row["excluded"]),
            saw_results=bool(row["leads"]),
            family=row["family"] or row["name"],
            version=row["version"],
            fingerprint=row["fingerprint"] or "",
            definition=json.loads(row["definition"] or "{}"),
            tuned=bool(row["tuned"]),
            settings=settings,
            **_usage(db, caller) if row["fingerprint"] else {},
        )
    return raters


def _usage(db: Database, rater_id: int) -> dict[str, Any]:
    sql = """SELECT json_group_array(DISTINCT model) AS answered_by, avg(output_tokens) AS output_tokens,
                    count(*) AS calls, coalesce(sum(is_extra), 0) AS extra_attempts,
                    CASE WHEN count(cost) = count(*) THEN avg(cost) END AS cost FROM calls WHERE rater_id = ?"""
    [usage] = rows(db, sql, rater_id)
    return usage | {"answered_by": tuple(sorted(json.loads(usage["answered_by"])))}


def load_rounds(db: Database, study_id: int) -> list[Round]:
    """Every round, even one whose items have all been left out since."""
    counts = "FILTER (WHERE left_out IS NULL AND former_key IS NULL AND NOT known_answer)"
    sql = f"""SELECT number, opened_at, sampling, count(*) {counts} AS items,
                     coalesce(sum(done > 0) {counts}, 0) AS started, coalesce(sum(wanted) {counts}, 0) AS planned,
                     coalesce(sum(min(done, wanted)) {counts}, 0) AS done
              FROM rounds JOIN slots ON round_id = rounds.id JOIN items ON items.id = item_id
              WHERE rounds.study_id = ? GROUP BY number ORDER BY number"""
    return [Round(**row | {"sampling": json.loads(row["sampling"])}) for row in rows(db, sql, study_id)]


def _designs(db: Database, study_id: int, rounds: Sequence[Round]) -> dict[int, Design]:
    stored = rows(db, "SELECT round, design FROM designs WHERE study_id = ?", study_id)
    designs = {row["round"]: Design.model_validate_json(row["design"]) for row in stored}
    for opened in rounds:
        progress = {}
        if opened.items:
            progress = {"started": opened.started / opened.items, "done": opened.done / opened.planned}
        designs[opened.number] = designs.get(opened.number, Design()).model_copy(update=progress)
    return designs


def _strata(db: Database, study_id: int, items: pd.DataFrame) -> pd.DataFrame:
    sql = """SELECT round, coalesce(former_key, key), stratum FROM strata JOIN items ON items.id = item_id
             WHERE strata.study_id = ?"""
    strata = pd.DataFrame(db.execute(sql, [study_id]).fetchall(), columns=list(STRATA_FIELDS)).astype(STRATA_FIELDS)
    return strata[are_among(strata["item"], items.index)].reset_index(drop=True)


def _held_out_uses(db: Database, study_id: int) -> list[HeldOutUse]:
    sql = """SELECT coalesce(former_name, r.name) AS judge, round, person, at
             FROM held_out_uses u LEFT JOIN raters r ON r.id = rater_id WHERE u.study_id = ? ORDER BY u.id"""
    return [HeldOutUse(**row) for row in rows(db, sql, study_id)]
