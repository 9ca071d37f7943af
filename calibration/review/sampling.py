"""Draws a round's sample: random, in proportion, and with the same chance for every item of a kind."""

import math
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd

from calibration.errors import InputError, counted
from calibration.formats.identity import derived_id, sides_of
from calibration.review.population import AMONG, Among, Candidate, Stratum, population
from calibration.stats.arrays import Interval
from calibration.stats.verdict import expected_interval
from calibration.store.rounds import Drawn
from calibration.study import SIDE_FIELDS, Study, are_pairs

MOST_ITEMS = 200_000
GOOD_KAPPA = 0.9
# For the estimate of time: careful reading at about 200 words a minute, and a pause for each answer.
_CHARACTERS_A_SECOND, _SECONDS_AN_ANSWER = 20, 5


@dataclass(frozen=True)
class Plan:
    """`items` of each kind, or None for all. The share `overlap` go to `reviewers` people each, the rest to one."""

    items: int | None = None
    reviewers: int = 2
    overlap: float = 1.0
    among: Among = "unlabelled"


@dataclass(frozen=True)
class Outlook:
    """What a plan would cost, and the interval that a judge with a true kappa of GOOD_KAPPA could expect."""

    items: dict[str, int]
    reviews: int
    hours: float
    interval: Interval | None


def available(study: Study, among: Among) -> dict[str, int]:
    return {kind: sum(stratum.size for stratum in strata) for kind, strata in population(study, among).items()}


def outlook(study: Study, plan: Plan, sizes: dict[str, int]) -> Outlook:
    items = {kind: min(plan.items or size, size) for kind, size in sizes.items() if size}
    reviews = {kind: n + _overlapping(plan, n) * (plan.reviewers - 1) for kind, n in items.items()}
    response = np.nan_to_num(study.items["response_a"].str.len().mean())
    case = sum(study.cases[name].str.len().fillna(0).mean() for name in ("prompt", "context"))

    def seconds(*, pair: bool) -> float:
        reading = (case + response * (1 + pair)) / _CHARACTERS_A_SECOND
        return float(reading + _SECONDS_AN_ANSWER * len(study.rubric.criteria_for(pair=pair)))

    hours = sum(n * seconds(pair=kind == "pairs") for kind, n in reviews.items()) / 3600
    interval = expected_interval(min(items.values()), GOOD_KAPPA) if items else None
    return Outlook(items, sum(reviews.values()), hours, interval)


def _overlapping(plan: Plan, items: int) -> int:
    return math.ceil(round(plan.overlap * items, 6))


def draw(study: Study, plan: Plan) -> Drawn:
    if not study.rubric.criteria:
        raise InputError("This study has no rubric yet. Choose one first.")
    seed = [study.seed, study.last_round + 1]
    rng, parts, said, sizes = np.random.default_rng(seed), [], [], {}
    for kind, strata in population(study, plan.among).items():
        sizes[kind] = size = sum(stratum.size for stratum in strata)
        if (wanted := min(plan.items or size, size)) > MOST_ITEMS:
            raise InputError(f"That would be {wanted:,} {kind}; a round holds {MOST_ITEMS:,}. Choose a sample.")
        if wanted:
            part = as_items(_spread_sample(strata, wanted, rng))
            part["wanted"] = np.where(rng.permutation(wanted) < _overlapping(plan, wanted), plan.reviewers, 1)
            parts.append(part)
            said.append(f"{wanted:,} of {size:,} {kind}")
    if not parts:
        raise InputError(
            f"There is nothing to review among {AMONG[plan.among]}. Items need their responses' text, "
            "and a pairwise criterion needs two responses to a case."
        )
    share = "each" if plan.overlap == 1 else f"for a random {plan.overlap:.0%} and one for the rest"
    summary = (
        f"{' and '.join(said)}, at random from {AMONG[plan.among]}; {counted(plan.reviewers, 'reviewer')} {share}."
    )
    items = pd.concat(parts)
    # One random order for all, so that whatever has been reviewed so far is a fair sample too.
    record = asdict(plan) | {"population": sizes, "seed": seed, "summary": summary, "criteria": dict(study.versions)}
    return Drawn(items.iloc[rng.permutation(len(items))], record)


def missing_items(study: Study) -> pd.DataFrame:
    """Every item of a kind that the rubric asks about and the study has none of."""
    has = {"pairs": are_pairs(study.items).any(), "single responses": (~are_pairs(study.items)).any()}
    strata = [stratum for kind, found in population(study, "all").items() if not has[kind] for stratum in found]
    if sum(stratum.size for stratum in strata) > MOST_ITEMS:
        raise InputError("There are too many possible pairs to judge them all. Open a round first to sample them.")
    return as_items([candidate for stratum in strata for candidate in stratum.pick(np.arange(stratum.size))])


def _spread_sample(strata: list[Stratum], wanted: int, rng: np.random.Generator) -> list[Candidate]:
    """Evenly spaced marks from a random start share the sample out; each stratum then draws its share at random."""
    strata = sorted((strata[n] for n in rng.permutation(len(strata))), key=lambda stratum: stratum.category)
    ends = np.cumsum([stratum.size for stratum in strata])
    marks = (rng.integers(ends[-1]) + np.arange(wanted) * ends[-1]) // wanted
    shares = np.bincount(ends.searchsorted(marks, side="right"), minlength=len(strata))
    return [
        candidate
        for stratum, share in zip(strata, shares, strict=True)
        if share
        for candidate in stratum.pick(rng.choice(stratum.size, share, replace=False))
    ]


def as_items(candidates: list[Candidate]) -> pd.DataFrame:
    named = [(item or derived_id(case, sides_of(*sides)), case, *sides) for item, case, *sides in candidates]
    return pd.DataFrame(named, columns=["item", "case", *SIDE_FIELDS], dtype="str").set_index("item")
