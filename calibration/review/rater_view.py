"""An item as a rater meets it: masked, in its order, and with nothing that tells which system wrote what."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from calibration.dataframes import plain_rows
from calibration.review.blinding import MASK, Masker, masker_for
from calibration.study import CASE_FIELDS, HUMAN, Study, Texts, systems_of


@dataclass(frozen=True)
class Shown:
    """`inputs` are titled texts. `requirements` says what each criterion asks of this case in particular."""

    inputs: list[tuple[str, str]]
    responses: list[str]
    requirements: dict[str, str]

    @property
    def inputs_with_requirements(self) -> list[tuple[str, str]]:
        required = "\n".join(f"{name}: {text}" for name, text in self.requirements.items())
        return self.inputs + [("What this case requires", required)] * bool(required)

    @property
    def titled_responses(self) -> list[tuple[str, str]]:
        titles = ["Response"] if len(self.responses) == 1 else ["Response A", "Response B"]
        return list(zip(titles, self.responses, strict=True))


def shown(texts: Texts, masker: Masker, first_shown: str | None) -> Shown:
    responses = [texts.response_a] if texts.response_b is None else [texts.response_a, texts.response_b]
    blinded = masker.blind(texts.prompt, texts.context, responses[::-1] if first_shown == "b" else responses)
    inputs = titled_inputs(blinded.prompt, texts.context, texts.reference)
    return Shown(inputs, blinded.responses, _requirements(texts.extra))


def shown_item(study: Study, item: str) -> Shown:
    """In the item's own order."""
    return shown(texts_of(study, [item])[0], study_masker(study), None)


def titled_inputs(prompt: str | None, context: str | None, reference: str | None) -> list[tuple[str, str]]:
    inputs = [("Prompt", prompt), ("Context", context), ("Reference answer", reference)]
    return [(title, text) for title, text in inputs if text]


def _requirements(extra: str | None) -> dict[str, str]:
    try:
        return {str(name): str(text) for name, text in json.loads(extra or "{}").get("rubric", {}).items()}
    except (ValueError, AttributeError, RecursionError):
        return {}


def study_masker(study: Study) -> Masker:
    return masker_for(systems_of(study.items), study.masks)


def name_remover(study: Study) -> Callable[[str], str]:
    """For notes that are sent to a model: a lead's ruling or an imported note may name a system or a reviewer."""
    systems, reviewers = systems_of(study.items), (r.name for r in study.raters.values() if r.kind == HUMAN)
    words = {word.casefold() for system in systems for word in re.findall(r"[^\W\d_]+", system)}
    known = (name for name in study_masker(study).introduced if name.casefold() in words)
    names = sorted((name for name in (*systems, *reviewers, *known) if len(name) > 2), key=len, reverse=True)
    pattern = re.compile(rf"(?i)(?<!\w)({'|'.join(map(re.escape, names))})(?!\w)")
    return partial(pattern.sub, MASK) if names else str


def texts_of(study: Study, items: Any) -> list[Texts]:
    """The texts of the items with these ids."""
    joined = study.items.loc[items].join(study.cases[CASE_FIELDS], on="case")
    return [Texts(*row) for row in plain_rows(joined[list(Texts.__annotations__)])]
