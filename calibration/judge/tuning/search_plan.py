"""What a search for a better judge would do and cost, before anyone agrees to it."""

from dataclasses import dataclass

from calibration.analysis.findings import Findings
from calibration.domain.study import JUDGE, Rater
from calibration.judge.definition.judge import Judge
from calibration.judge.graders.kinds import grader_for
from calibration.judge.running.cost_estimate import call_costs
from calibration.judge.tuning.improve import revisable
from calibration.judge.tuning.search_items import SearchItems
from calibration.providers.prices import dollars
from calibration.stats.thresholds import FEWEST_CASES
from calibration.support.errors import InputError, counted

# In passes over the tuning items. With fewer, not even one revision could be measured.
_USUAL_PASSES = 12
_FEWEST_PASSES = 3


@dataclass(frozen=True)
class SearchPlan:
    """`judge` is where it starts, and `model` revises it. The costs are None where the price is unknown.

    `proof_cost` is that of running the winner on the held-out cases, which the search leaves of its budget.
    """

    base: Rater
    judge: Judge
    model: str
    items: int
    most_calls: int
    pass_cost: float | None
    proof_cost: float | None
    budget: float | None

    @property
    def cost(self) -> float | None:
        return None if self.pass_cost is None else _USUAL_PASSES * self.pass_cost + (self.proof_cost or 0)

    def __str__(self) -> str:
        text = (
            f"The search tries revisions on {counted(self.items, 'tuning item')}, in at most {self.most_calls:,} calls."
        )
        if not self.base.definition:
            text += f" The app cannot run {self.base.name}, so it starts from its own prompt on {self.judge.model}."
        if self.cost is None:
            return f"{text} Its cost is unknown, as the judge states no price and none is listed for its model."
        text += (
            f" A full one costs about {dollars(self.cost)}, of which {dollars(self.proof_cost)} is left to prove it."
        )
        if self.budget is None or self.budget < self._least_budget:
            return f"{text} It needs a budget of at least {dollars(self._least_budget)}."
        return f"{text} It stops at a budget of {dollars(self.budget)}."

    @property
    def _least_budget(self) -> float:
        return _FEWEST_PASSES * (self.pass_cost or 0) + (self.proof_cost or 0)

    def check_the_budget(self) -> None:
        if self.pass_cost is None and self.budget is not None:
            raise InputError("The judge states no price and none is listed for its model, so a budget cannot be kept.")
        if self.pass_cost is not None and (self.budget is None or self.budget < self._least_budget):
            raise InputError(f"Give the search a budget of at least {dollars(self._least_budget)}.")


def plan_a_search(findings: Findings, name: str, budget: float | None, model: str | None = None) -> SearchPlan:
    study = findings.study
    base = study.rater(name, JUDGE)
    judge = revisable(findings, name, model)
    items = SearchItems(findings, judge, name)
    if len(items.calls) < FEWEST_CASES:
        raise InputError(
            f"A search needs {FEWEST_CASES} items of tuning cases with their texts and a human label, and there are "
            f"{len(items.calls):,}. Have more reviewed."
        )
    calls = [call for own in items.calls.values() for call in own]
    costs = call_costs(study, grader_for(judge), base, [*calls, *items.calls_to_prove], batch=False)
    return SearchPlan(
        base=base,
        judge=judge,
        model=model or judge.model,
        items=len(items.calls),
        most_calls=_USUAL_PASSES * len(calls),
        pass_cost=None if costs is None else sum(costs[: len(calls)]),
        proof_cost=None if costs is None else sum(costs[len(calls) :]),
        budget=budget,
    )
