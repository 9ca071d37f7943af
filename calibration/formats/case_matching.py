"""Finds the case that a row means, so that two files' responses to one prompt can be paired."""

import re
import unicodedata
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from calibration.dataframes import plain_rows, recode
from calibration.digest import digest
from calibration.study import OWN_CASE, Study

_INPUTS = ["prompt", "context"]
_DERIVED_ID = re.compile(r"p[0-9a-f]{12}")


class _Input(NamedTuple):
    prompt: str
    context: str | None

    def as_it_looks(self) -> "_Input":
        return _Input(as_it_looks(self.prompt), self.context and as_it_looks(self.context))


def is_derived_id(case: str) -> bool:
    return bool(_DERIVED_ID.fullmatch(case))


def as_it_looks(text: str) -> str:
    """Without what copying between sheets changes and nobody can see. Indentation stays, since code depends on it."""
    text = unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").replace("\N{ZERO WIDTH SPACE}", "")
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


class _Index:
    def __init__(self, cases: pd.DataFrame) -> None:
        self._exactly: dict[_Input, str] = {}
        self._by_input: dict[_Input, list[str]] = defaultdict(list)
        self._by_prompt: dict[str, list[str]] = defaultdict(list)
        for case, prompt, context in plain_rows(cases[["case", *_INPUTS]].dropna(subset=["case", "prompt"])):
            self.add(case, _Input(prompt, context))

    def add(self, case: str, given: _Input) -> None:
        self._exactly.setdefault(given, case)
        looks = given.as_it_looks()
        self._by_input[looks].append(case)
        self._by_prompt[looks.prompt].append(case)

    def fitting(self, given: _Input, *, is_the_only_context: bool) -> list[str]:
        """A context that one side leaves out is no difference, unless the prompt comes with several."""
        looks = given.as_it_looks()
        if looks in self._by_input:
            return self._by_input[looks]
        if given.context is None:
            return self._by_prompt.get(looks.prompt, [])
        return self._by_input.get(_Input(looks.prompt, None), []) if is_the_only_context else []

    def first(self, given: _Input, *, is_the_only_context: bool) -> str | None:
        if given in self._exactly:
            return self._exactly[given]
        return next(iter(self.fitting(given, is_the_only_context=is_the_only_context)), None)


def _contexts_per_prompt(inputs: list[_Input]) -> Counter[str]:
    return Counter(given.prompt for given in set(inputs) if given.context is not None)


def cases_of(rows: pd.DataFrame, known_cases: pd.DataFrame, known_items: pd.DataFrame) -> "pd.Series[str]":
    """By the row's own case id, else its item's, else its prompt. NaN where there is none of these."""
    case = _shared_within_items(rows["case"].mask(rows["case"].str.startswith(OWN_CASE)), rows)
    if len(known_items):
        case = case.fillna(known_items["case"].reindex(rows["item"]).set_axis(rows.index))
    by_prompt = case.isna() & rows["prompt"].notna()
    if not by_prompt.any():
        return case

    named = pd.concat([known_cases[_INPUTS].reset_index(names="case"), rows[_INPUTS].assign(case=case)])
    index = _Index(named.dropna(subset="prompt").drop_duplicates("case"))
    wanted = rows.loc[by_prompt, _INPUTS]
    distinct = list(map(_Input._make, plain_rows(wanted.drop_duplicates())))
    contexts = _contexts_per_prompt(distinct)
    found: dict[_Input, str] = {}
    # Those with a context go first, so that the same prompt without one can find them.
    for given in sorted(distinct, key=lambda given: given.context is None):
        match = index.first(given, is_the_only_context=contexts[given.prompt] == 1)
        found[given] = match or f"p{digest(*given)[:12]}"
        if match is None:
            index.add(found[given], given)
    number = wanted.groupby(_INPUTS, dropna=False, sort=False).ngroup().to_numpy()
    ids = np.array([found[given] for given in distinct], dtype=object)
    return _shared_within_items(case.fillna(pd.Series(ids[number], index=wanted.index, dtype="str")), rows)


def _shared_within_items(case: "pd.Series[str]", rows: pd.DataFrame) -> "pd.Series[str]":
    if case.notna().all() or case.isna().all():
        return case
    return case.fillna(case.groupby(rows["item"]).transform("first"))


def join_new_ids(rows: pd.DataFrame, known: Study) -> dict[str, str]:
    """Rewrites each case id that is only another name for a case of the study or of an earlier file. Returns them."""
    aliases: dict[str, str] = {}
    for file in rows["file"].unique():
        mine = rows["file"] == file
        in_force = {**known.case_aliases, **aliases}
        new_ids = _Named.of(rows[mine & ~rows["case"].isin([*known.cases.index, *in_force])])
        if new_ids.cases.empty:
            continue
        earlier = _Named.of(rows[rows["file"] < file]).with_study(known)
        aliases |= _aliases(new_ids, earlier.without(rows.loc[mine, "case"]))
    in_force = {alias: case for alias, case in known.case_aliases.items() if alias not in known.cases.index} | aliases
    if in_force:
        rows["case"] = recode(rows["case"], lambda case: in_force.get(case, case))
    return aliases


class _Named(NamedTuple):
    """Cases that have both an id and a prompt, and which systems have answered each."""

    cases: pd.DataFrame
    answers: pd.DataFrame

    @classmethod
    def of(cls, rows: pd.DataFrame) -> "_Named":
        named = rows.dropna(subset=["case", "prompt"])
        return cls(named[["case", *_INPUTS, "reference"]].drop_duplicates("case"), _answers(named))

    def with_study(self, known: Study) -> "_Named":
        cases = pd.concat([known.cases.reset_index(names="case")[self.cases.columns], self.cases])
        return _Named(cases.drop_duplicates("case"), pd.concat([_answers(known.items), self.answers]))

    def without(self, cases: "pd.Series[str]") -> "_Named":
        return _Named(self.cases[~self.cases["case"].isin(cases.dropna().unique())], self.answers)

    def systems(self) -> dict[str, set[str]]:
        systems: dict[str, set[str]] = defaultdict(set)
        for case, system in plain_rows(self.answers):
            systems[case].add(system)
        return systems


def _answers(items: pd.DataFrame) -> pd.DataFrame:
    sides = [items[["case", name]].set_axis(["case", "system"], axis=1) for name in ("system_a", "system_b")]
    return pd.concat(sides).dropna().drop_duplicates()


def _aliases(new: _Named, earlier: _Named) -> dict[str, str]:
    """Only one to one. Two ids that people gave to one system's answers to one prompt are two cases on purpose."""
    if earlier.cases.empty:
        return {}
    index = _Index(earlier.cases)
    references = dict(plain_rows(earlier.cases[["case", "reference"]].dropna()))
    new_systems = new.systems()
    earlier_systems = earlier.systems()
    contexts = _contexts_per_prompt(list(map(_Input._make, plain_rows(new.cases[_INPUTS]))))
    aliases = {}
    for alias, prompt, context, reference in plain_rows(new.cases):
        fitting = index.fitting(_Input(prompt, context), is_the_only_context=contexts[prompt] == 1)
        if len(fitting) != 1:
            continue
        case = fitting[0]
        if reference and as_it_looks(reference) != as_it_looks(references.get(case, reference)):
            continue
        are_other_systems = bool(new_systems[alias]) and new_systems[alias].isdisjoint(earlier_systems[case])
        if are_other_systems or is_derived_id(case):
            aliases[alias] = case
    claims = Counter(aliases.values())
    return {alias: case for alias, case in aliases.items() if claims[case] == 1}


def count_kept_apart(cases: pd.DataFrame, known: Study) -> int:
    """New cases that have the prompt of one in the study."""
    new = cases.loc[~cases.index.isin(known.cases.index), "prompt"].dropna()
    if new.empty or known.cases.empty:
        return 0
    return int(recode(new, as_it_looks).isin(recode(known.cases["prompt"], as_it_looks)).sum())
