"""A judge: everything that decides what the model is asked."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from calibration.errors import InputError, listed, quote
from calibration.messages.stored import stored_messages
from calibration.providers.catalog import DEFAULT_MODEL, family_of, size_of
from calibration.providers.types import Effort
from calibration.remedies import remedy
from calibration.review.rater_view import RaterView
from calibration.rubric import Rubric

MOST_EXAMPLES = 10


class WorkedExample(BaseModel):
    """One response or a pair, with the right level for each criterion. `case` is its id in the study, if any."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    case: str | None = None
    prompt: str
    context: str | None = None
    reference: str | None = None
    responses: tuple[str, ...] = Field(min_length=1, max_length=2)
    labels: dict[str, str] = Field(min_length=1)
    explanation: str = ""

    @property
    def is_pair(self) -> bool:
        return len(self.responses) == 2

    @property
    def view(self) -> RaterView:
        return RaterView(
            responses=tuple(map(stored_messages, self.responses)),
            prompt=stored_messages(self.prompt),
            context=stored_messages(self.context or ""),
            reference=stored_messages(self.reference or ""),
        )


class Judge(BaseModel):
    """With no `effort`, the model uses its own default."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str = Field(default="claude", min_length=1, max_length=100)
    model: str = Field(default=DEFAULT_MODEL, min_length=1, max_length=200)
    effort: Effort | None = None
    instructions: str = ""
    examples: tuple[WorkedExample, ...] = Field(default=(), max_length=MOST_EXAMPLES)
    rubric: Rubric = Rubric()

    @field_validator("name", "model", "instructions", mode="before")
    @classmethod
    def _trim(cls, text: object) -> object:
        # An editor or git may change the ends of lines, which must not make another judge.
        return text.replace("\r\n", "\n").strip() if isinstance(text, str) else text

    @model_validator(mode="after")
    def _check_name(self) -> Self:
        if not self.name.isprintable():
            raise ValueError("the name must be on one line")
        return self

    def under(self, rubric: Rubric) -> "Judge":
        """This judge with the reviewers' rubric."""
        if not rubric.criteria:
            raise InputError("The study has no rubric yet.", remedy("import one", "rubric"))
        for number, example in enumerate(self.examples, 1):
            criteria = {criterion.name: criterion for criterion in rubric.criteria_for(pair=example.is_pair)}
            for name, label in example.labels.items():
                if name not in criteria or criteria[name].level(label) is None:
                    raise InputError(
                        f"Example {number} gives {quote(label)} on {quote(name)}, which the rubric does not have for "
                        f"{'a pair' if example.is_pair else 'a single response'}. Mend or remove the example."
                    )
        return self.model_copy(update={"rubric": rubric})

    def cautions(self, systems: Sequence[str]) -> list[str]:
        family = family_of(self.model)
        size = size_of(self.model)
        cautions = []
        if kin := [system for system in systems if family and family_of(system) == family]:
            cautions.append(f"This judge is from the same family as {listed(kin)}. Judges tend to favour their own.")
        if larger := [system for system in systems if size is not None and (size_of(system) or 0) > size]:
            cautions.append(f"This judge is a smaller model than {listed(larger)}, and may miss their mistakes.")
        return cautions + [f"The judge will lack guidance: {fault}." for fault in self.rubric.faults()[:1]]
