"""Settles what each label says, and refuses what could mean two things."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import pandas as pd

from calibration.dataframes import positions, recode
from calibration.errors import InputError, quote, suggestion
from calibration.formats.raters_and_rounds import with_circumstances, with_later_rounds, with_raters
from calibration.formats.reading import Reading
from calibration.formats.reshaping import UNNAMED, Places, one_spelling
from calibration.remedies import Note, Remedy, Setting, note, remedy
from calibration.rubric import MIRROR, NO_LABEL, USUALLY_MISSING, Criterion, Rubric, plain, spelled_level
from calibration.scale_inference import infer_criterion, label_counts
from calibration.scores import gives_scores, score_in
from calibration.study import HUMAN, JUDGE, Study, are_pairs, are_singles

_NUMBERED_SIDES = {"1": "a", "2": "b", "0": "tie"}


@dataclass
class Settled:
    labels: pd.DataFrame
    criteria: list[Criterion] = field(default_factory=list)
    inferred: set[str] = field(default_factory=set)
    blanks: int = 0
    notes: list[str] = field(default_factory=list)


def settle(rows: pd.DataFrame, items: pd.DataFrame, known: Study, reading: Reading, places: Places) -> Settled:
    """Adds `failure` to the rows, and leaves out the humans' blanks."""
    rows = with_raters(rows[rows["rater"].notna()], known, reading, places)
    has_round = rows["round"].notna()
    rows = with_circumstances(rows, places)
    renames = {plain(old): new for old, new in reading.values.items()}
    rows["label"] = recode(rows["label"].fillna(""), lambda label: renames.get(plain(label), label))
    blank = (rows["rater_kind"] == HUMAN) & recode(rows["label"], plain).isin(NO_LABEL)
    rows = rows[~blank]
    position = positions(items.index, rows["item"])
    rows = rows.assign(pair=are_pairs(items).to_numpy()[position], single=are_singles(items).to_numpy()[position])

    defined = {c.name: c for c in known.rubric.criteria if c.name not in known.inferred}
    defined |= {c.name: c for c in (reading.rubric or Rubric()).criteria}
    rows["criterion"] = _criterion_names(rows, known, reading, places)
    settled = Settled(rows.assign(failure=False), blanks=int(blank.sum()))
    parts = []
    for name, part in rows.groupby("criterion", sort=False):
        if part["left_out"].notna().all():
            parts.append(part.assign(failure=False))
            continue
        stated = defined.get(str(name))
        if stated.pairwise if stated else part["pair"].any():
            part = part.assign(label=_sides(part, items, places, settled.notes))
        criterion = stated or _inferred(str(name), part, known)
        gaps = _are_gaps(part, criterion)
        settled.blanks += int(gaps.sum())
        if gaps.all():
            continue
        parts.append(_checked(part[~gaps], criterion, places, inferred=name not in defined))
        settled.criteria.append(criterion)
        settled.inferred |= {criterion.name} - defined.keys()
    labels = pd.concat(parts).sort_index() if parts else settled.labels.head(0)
    labels, notes = with_later_rounds(labels, has_round[labels.index], known)
    settled.labels = _oriented(labels)
    settled.notes += notes
    return settled


def _are_gaps(part: pd.DataFrame, criterion: Criterion) -> "pd.Series[bool]":
    """People's labels that only spell an empty cell. A judge's are no answer."""
    is_spelled_so = recode(part["label"], plain).isin(USUALLY_MISSING)
    return (part["rater_kind"] == HUMAN) & is_spelled_so & recode(part["label"], criterion.level).isna()


def _criterion_names(rows: pd.DataFrame, known: Study, reading: Reading, places: Places) -> "pd.Series[str]":
    rubric = reading.rubric or known.rubric
    names = [criterion.name for criterion in (*known.rubric.criteria, *rubric.criteria)]

    def default(criteria: tuple[Criterion, ...]) -> str:
        return criteria[0].name if len(criteria) == 1 else "overall"

    unnamed = pd.Series(default(rubric.criteria), index=rows.index, dtype="str")
    unnamed = unnamed.mask(rows["pair"], default(rubric.criteria_for(pair=True)))
    unnamed = unnamed.mask(rows["single"], default(rubric.criteria_for(pair=False)))
    if not rubric.criteria and len(stated := rows["criterion"].dropna().unique()) == 1:
        # A rater's column beside labels on one named criterion is about that criterion.
        unnamed = unnamed.mask(rows["column"].notna(), stated[0])
    named = one_spelling(rows["criterion"].fillna(unnamed), names)
    if reading.rubric:
        places.refuse(
            rows.assign(criterion=named),
            ~named.isin(names) & rows["left_out"].isna(),
            "criterion",
            lambda row: f"the rubric has no criterion {quote(row['criterion'])}. {suggestion(row['criterion'], names)}",
        )
    return named


def _sides(part: pd.DataFrame, items: pd.DataFrame, places: Places, notes: list[str]) -> "pd.Series[str]":
    """On pairs, a label may be 1, 2 or 0, or the winning system's name."""
    label = part["label"]
    written = recode(part["label"], plain)
    unspelled = recode(label, lambda text: spelled_level("pairwise", text)).isna()
    if not unspelled.any():
        return label
    for side in "ab":
        system = recode(items[f"system_{side}"], plain).reindex(part["item"]).set_axis(part.index)
        as_the_row_lists_it = pd.Series(side, index=part.index, dtype="str").mask(part["flipped"], MIRROR[side])
        label = label.mask(unspelled & (written == system), as_the_row_lists_it)
    numbered = written.isin(_NUMBERED_SIDES) & (label == part["label"])
    voices: list[Hashable | pd.Series[str]] = ["file", part["rater"].where(part["rater_kind"] == JUDGE, "")]
    for (file, _), voice in part[numbered].groupby(voices):
        used = set(written[voice.index])
        in_file = set(written[numbered & (part["file"] == file)])
        if "2" not in in_file or used == {"0", "1"}:
            raise InputError(
                f"{places.of(voice.iloc[0], 'label')}: on pairs, 0 and 1 could mean a and b, b and a, or tie and a.",
                Remedy("say which, as for a and b", (Setting("value", "a", of="0"), Setting("value", "b", of="1"))),
            )
    if numbered.any():
        notes.append(f"On {quote(part['criterion'].iloc[0])}, read 1 as a, 2 as b and 0 as a tie.")
    return label.mask(numbered, recode(written, _NUMBERED_SIDES.get))


def _inferred(name: str, part: pd.DataFrame, known: Study) -> Criterion:
    earlier = known.labels[known.labels["criterion"] == name]
    counted = (frame.loc[frame["left_out"].isna(), ["rater", "rater_kind", "label"]] for frame in (earlier, part))
    both = pd.concat(counted, ignore_index=True)
    was_pairwise = len(earlier) > 0 and name in known.inferred and known.rubric.criterion(name).pairwise
    return infer_criterion(
        name, both, on_pairs=was_pairwise or bool(part["pair"].any()), on_singles=bool(part["single"].any())
    )


def _checked(part: pd.DataFrame, criterion: Criterion, places: Places, *, inferred: bool) -> pd.DataFrame:
    name = quote(criterion.name)
    counts = part["left_out"].isna()
    expected = "pairs" if criterion.pairwise else "single responses"
    given = "a single response" if criterion.pairwise else "a pair"
    places.refuse(
        part,
        counts & part["single" if criterion.pairwise else "pair"],
        "label",
        lambda row: (
            f"{name} is about {expected}, but item {quote(row['item'])} is {given}. "
            "Give these labels a criterion of their own."
        ),
    )
    off_scale = counts & recode(part["label"], criterion.level).isna()

    def off_the_scale(row: "pd.Series[str]") -> Note:
        example = criterion.order[len(criterion.order) // 2]
        remedies = [remedy("read it as a level", "value", example, of=row["label"][:60])]
        if inferred:
            remedies.append(remedy("give the scale", "rubric"))
        scale = criterion.scale_in_words[:200]
        return note(f"{quote(row['label'])} is not a level of {name} ({scale}). Fix the cell.", *remedies)

    places.refuse(
        part,
        off_scale & (part["rater_kind"] == HUMAN),
        "label",
        off_the_scale,
    )
    if criterion.pairwise and part["flipped"].any():
        mirrored = recode(part["label"], lambda label: MIRROR.get(criterion.level(label) or "", label))
        part = part.assign(label=part["label"].mask(part["flipped"], mirrored))
    for rater in part.loc[off_scale, "rater"].unique():
        own = part["rater"] == rater
        if gives_scores(label_counts(part.loc[own, "label"]), criterion):
            off_scale &= (
                ~own | recode(part["label"], lambda label: "no answer" if score_in(label) is None else None).notna()
            )
    return part.assign(failure=off_scale)


def _oriented(rows: pd.DataFrame) -> pd.DataFrame:
    """Puts `first_shown` in the item's terms, and keeps apart the rows that would wrongly replace each other."""
    keys = ["item", "criterion", "rater"]
    if rows["flipped"].any():
        # A judge listed with a pair in both orders was run in both orders.
        both_orders = (rows.groupby(keys)["flipped"].transform("nunique") > 1) & (rows["rater_kind"] == JUDGE)
        first = rows["first_shown"].mask(both_orders & rows["first_shown"].isna(), "a")
        rows = rows.assign(first_shown=first.mask(rows["flipped"], recode(first, MIRROR.get)))
    unnamed = rows["rater"] == UNNAMED
    if unnamed.any():
        # With no names, a second vote on an item is another person's, not a correction.
        turn = rows[unnamed].groupby([*keys, "file", "round"]).cumcount()
        rows.loc[turn.index[turn > 0], "rater"] = f"{UNNAMED} " + (turn[turn > 0] + 1).astype("str")
    return rows
