"""Runs a judge on a study. Each result is committed as it arrives, so running again does only what is missing."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from filelock import Timeout

from calibration.errors import InputError, counted
from calibration.judge.batches import Batching
from calibration.judge.definition import Judge
from calibration.judge.estimate import call_costs
from calibration.judge.plan import Options, missing_calls, views_for, with_missing_items
from calibration.judge.prompt import Prompt
from calibration.judge.versions import definition_of, save_version, version_of
from calibration.providers.call_cost import dollars
from calibration.providers.sending import Sending
from calibration.providers.types import Reply, Request
from calibration.review.sampling import missing_items
from calibration.store import judge_runs
from calibration.store.database import Database, reading, writing
from calibration.store.judge_runs import Call, Progress
from calibration.store.loading import load_study
from calibration.store.rounds import add_made_items
from calibration.store.rubrics import asked_criteria
from calibration.study import Rater, Study


@dataclass(frozen=True)
class Quote:
    """What a run would do. `in_batches` are calls already submitted, and paid for."""

    version: Rater
    calls: int
    in_batches: int
    cost: float | None

    def __str__(self) -> str:
        waiting = ""
        if self.in_batches:
            waiting = f" {counted(self.in_batches, 'call')} already submitted will be collected."
        if not self.calls:
            return waiting.strip() or f"{self.version.name} has nothing left to judge."
        cost = "unknown, as there is no price for this model" if self.cost is None else f"about {dollars(self.cost)}"
        return f"{self.version.name} needs {counted(self.calls, 'call')}. The cost is {cost}.{waiting}"


def quote(study: Study, judge: Judge, options: Options, submitted: Callable[[int], set[Call]]) -> Quote:
    """`submitted` gives the calls that a stored version has out in batches."""
    study = with_missing_items(study)
    version = version_of(study, judge)
    out = submitted(version.id) if version.id else set()
    calls = [call for call in missing_calls(study, version, options) if call not in out]
    costs = call_costs(study, judge, version, calls, batch=options.batch)
    if costs is None and options.budget is not None:
        raise InputError(f"The price of {judge.model} is unknown, so a budget cannot be kept. Run it without one.")
    return Quote(version, len(calls), len(out), None if costs is None else sum(costs))


def prepare(db: Database, study_id: int, judge: Judge) -> Rater:
    """Makes the items that the rubric needs, fixes inferred scales, and stores the version."""
    add_made_items(db, study_id, missing_items)
    study = load_study(db, study_id)
    return save_version(db, study_id, study, judge.under(study.rubric))


def run_judge(
    db: Database, study_id: int, version: Rater, options: Options, watch: Callable[[Progress], None] = lambda _: None
) -> Progress:
    try:
        # The wait covers a page that takes the lock for an instant, to see whether a run is alive.
        with judge_runs.run_lock(db, version.id).acquire(timeout=1):
            judge_runs.start_run(db, version.id)
            try:
                progress = _Run(db, study_id, version, options, watch).finish()
            except InputError as error:
                judge_runs.end_run(db, version.id, str(error))
                raise
            judge_runs.save_progress(db, version.id, progress)
            return progress
    except Timeout:
        raise InputError(f"{version.name} is being run already. Wait for that run, or stop it.") from None


class _Run:
    def __init__(
        self, db: Database, study_id: int, version: Rater, options: Options, watch: Callable[[Progress], None]
    ) -> None:
        self.db = db
        self.study_id = study_id
        self.options = options
        self.watch = watch
        with reading(db):
            self.study = load_study(db, study_id)
            self.criteria = {criterion.name: id_ for id_, criterion in asked_criteria(db, study_id).items()}
        self.version = self.study.raters[version.name]
        self.prompt = Prompt(definition_of(version).under(self.study.rubric))
        if self.prompt.fingerprint != version.fingerprint:
            raise InputError("The rubric has just changed, which makes a new version of the judge. Run it again.")
        self.missing = dict.fromkeys(missing_calls(self.study, self.version, options))
        out = judge_runs.submitted(db, version.id)
        self.missing |= dict.fromkeys(call for call in out if not judge_runs.is_made(db, study_id, version.id, call))
        self.progress = Progress(total=len(self.missing))
        self.ending = ""
        # The estimates of the calls started and answered, by which the budget learns how far off they are.
        self.expected: dict[Call, float] = {}
        self.expected_so_far = 0.0

    def finish(self) -> Progress:
        judge_runs.save_progress(self.db, self.version.id, self.progress)
        if judge_runs.batches(self.db, self.version.id):
            self._batching().run([])
        self._send([call for call in self.missing if not call.probe])
        if self.options.probes and all(call.probe for call in self.missing):
            self._choose_probes()
            self._send(list(self.missing))
        left = f"Running again does the {counted(len(self.missing), 'call')} left."
        return replace(self.progress, ending=f"{self.ending} {left}" if self.missing else "Finished.")

    def _choose_probes(self) -> None:
        self.study = load_study(self.db, self.study_id, self.study)
        self.missing = dict.fromkeys(missing_calls(self.study, self.version, self.options))
        self.progress = replace(self.progress, total=self.progress.done + len(self.missing))

    def _send(self, calls: list[Call]) -> None:
        if not calls or self._stop_asked():
            return
        if self.options.batch:
            batching = self._batching()
            batching.run(self._requests(calls))
            self.ending = self.ending or batching.last_trouble
        else:
            sending = Sending(
                self.prompt.provider, self._requests(calls), self._received, self.options.concurrency, self._stop_asked
            )
            sending.run()
            self.ending = self.ending or sending.last_trouble

    def _batching(self) -> Batching:
        model = self.prompt.judge.model
        return Batching(self.db, self.version.id, self.prompt.provider, model, self._received, self._stop_asked)

    def _stop_asked(self) -> bool:
        if stop := judge_runs.stop_asked(self.db, self.version.id):
            self.ending = "Stopped."
        return stop

    def _requests(self, calls: list[Call]) -> Iterator[tuple[Call, Request]]:
        budget = self.options.budget
        self.expected_so_far = 0.0
        costs = None
        if budget is not None:
            costs = call_costs(self.study, self.prompt.judge, self.version, calls, batch=self.options.batch)
        before = self.progress.cost or 0.0
        committed = 0.0
        for number, (call, view) in enumerate(views_for(self.study, calls)):
            if budget is not None:
                self.expected[call] = costs[number] if costs else 0.0
                committed += self.expected[call]
                spent = self.progress.cost
                ratio = (spent - before) / self.expected_so_far if spent and self.expected_so_far else 1.0
                if spent is None or costs is None or before + committed * ratio > budget:
                    self.ending = f"Stopped at the budget of {dollars(budget)}."
                    return
            yield call, self.prompt.request(view)

    def _received(self, call: Call, reply: Reply) -> None:
        if call not in self.missing:
            return
        answers = self.prompt.answers(reply, call.first_shown)
        progress = self.progress.after(reply, failed=any(answer.level is None for answer in answers.values()))
        labels = {self.criteria[name]: (answer.level or "", answer.note) for name, answer in answers.items()}
        with writing(self.db):
            judge_runs.record_call(self.db, self.study_id, self.version.id, call, labels, reply)
            judge_runs.save_progress(self.db, self.version.id, progress)
        del self.missing[call]
        self.progress = progress
        self.expected_so_far = self.expected_so_far + self.expected.pop(call, 0.0)
        self.watch(progress)
