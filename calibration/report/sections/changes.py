"""What a change that is not yet made would do to a study."""

from collections.abc import Sequence

from calibration.analysis.findings import Findings
from calibration.analysis.notes.reviewer_notes import reviewer_notes
from calibration.analysis.verdict.judge_findings import JudgeFinding
from calibration.changes.label_history import OwnWork, labels_changed, work_only_in
from calibration.changes.undoing import UndoEffect
from calibration.domain.rubric import Rubric
from calibration.domain.study import RESPONSE_FIELDS, Study, systems_of
from calibration.judge.tuning.worked_examples import outdated_examples
from calibration.judge.versions import starting_point
from calibration.report.document import NOTHING, Block, Card, Cell, Table, Text, whole
from calibration.report.wording import words
from calibration.store.imports.records import ImportRecord
from calibration.support.dataframes import differing
from calibration.support.errors import counted, listed


def verdict_changes(before: Findings, after: Findings) -> list[Block]:
    now = {(found.judge, found.criterion.name): found for found in before.judges}
    then = {(found.judge, found.criterion.name): found for found in after.judges}
    shown = [(found.judge, found.criterion.name) for found in (*after.latest_judges(), *before.latest_judges())]
    rows: list[list[Cell]] = []
    for key in dict.fromkeys(shown):
        stands = _verdict(now.get(key), before.study.rubric)
        would_be = _verdict(then.get(key), after.study.rubric)
        if would_be != stands:
            rows.append([*key, *stands, *would_be])
    if not rows:
        return [Text("This would change no verdict.", quiet=True)]
    statistics = [findings.study.rubric.statistic.title() for findings in (before, after)]
    return [Table(["Judge", "Criterion", "Now", statistics[0], "Afterwards", statistics[1]], rows)]


def _verdict(found: JudgeFinding | None, rubric: Rubric) -> list[Cell]:
    if found is None:
        return [NOTHING, NOTHING]
    return [words.verdict_tag(found), words.deciding_figure(found, rubric)]


def undoing_effect(effect: UndoEffect) -> list[Block]:
    """Of undoing an import, or of bringing it back."""
    before = effect.before
    after = effect.after
    blocks: list[Block] = []
    for number, labels in effect.still_given.items():
        stay = f"Import {number} gave {labels:,} of the same labels, so those stay."
        blocks.append(Card(stay, "Undo that one too, to take them out.", "unproven"))
    if lost := _in_words(work_only_in(before, after)):
        way_back = "They were given in the app, on items or wording that this takes away. Nothing is deleted."
        blocks.append(Card(f"This sets aside {lost}.", way_back, "unproven"))
    if regained := _in_words(work_only_in(after, before)):
        blocks.append(Card(f"This brings back {regained}.", ""))
    now = Findings(before)
    then = Findings(after)
    blocks += _spoiled_examples(now, then)
    sizes: list[list[Cell]] = [
        ["Cases", whole(now.totals.cases), whole(then.totals.cases)],
        ["Items", whole(now.totals.items), whole(then.totals.items)],
        ["Reviewers' labels that count", whole(now.totals.human_labels), whole(then.totals.human_labels)],
        ["Judges' labels that count", whole(now.totals.judge_labels), whole(then.totals.judge_labels)],
    ]
    if reviewer_notes(now) or reviewer_notes(then):
        sizes.append(["Reviewers' notes", whole(len(reviewer_notes(now))), whole(len(reviewer_notes(then)))])
    blocks.append(Table(["", "Now", "Afterwards"], sizes))
    if changed := labels_changed(now, then):
        blocks.append(Text(f"Labels that change to what another import gave: {changed:,}."))
    if texts := len(differing(before.items, after.items, RESPONSE_FIELDS)):
        blocks.append(Text(f"Items that stay, but lose or regain a response's text: {texts:,}."))
    blocks += _names_only_in(before, after, "that go")
    blocks += _names_only_in(after, before, "that come back")
    return [*blocks, *verdict_changes(now, then)]


def _spoiled_examples(before: Findings, after: Findings) -> list[Block]:
    """A version never changes, so only the lead can mend it, by making the next."""
    cards: list[Block] = []
    for rater in after.study.raters.values():
        if not rater.definition.get("examples") or rater.settings.retired or rater.settings.source:
            continue
        examples = starting_point(rater).examples
        for number in sorted({*outdated_examples(after, examples)} - {*outdated_examples(before, examples)}):
            said = ", ".join(f"{label} on {name}" for name, label in examples[number - 1].labels.items())
            title = f"Worked example {number} of {rater.name} says {said}, which the labels would no longer bear out."
            cards.append(Card(title, "Remove it on the Judges page, which makes a new version.", "unproven"))
    return cards


def _in_words(work: OwnWork) -> str:
    parts = [(work.votes, "vote"), (work.rulings, "ruling"), (work.judged, "judge label")]
    return " and ".join(counted(number, noun) for number, noun in parts if number)


def _names_only_in(study: Study, other: Study, happening: str) -> list[Block]:
    theirs = _names(other)
    only = {kind: [name for name in names if name not in theirs[kind]] for kind, names in _names(study).items()}
    return [Text(f"{kind} {happening}: {listed(names)}.") for kind, names in only.items() if names]


def _names(study: Study) -> dict[str, list[str]]:
    return {
        "Criteria": [criterion.name for criterion in study.rubric.criteria],
        "Raters": list(study.raters),
        "Systems": systems_of(study.items),
    }


def import_list(records: Sequence[ImportRecord]) -> list[Block]:
    rows: list[list[Cell]] = [
        [
            str(record.number),
            record.files or NOTHING,
            record.time_in_words,
            record.person or NOTHING,
            whole(record.cases),
            whole(record.items),
            whole(record.labels),
            "undone" if record.is_undone else "in force",
        ]
        for record in records
    ]
    return [Table(["Import", "Files", "Time", "By", "New cases", "New items", "New labels", "State"], rows)]


def import_effect(before: Study, after: Study) -> list[Block]:
    """Only where there are verdicts to spoil."""
    if not before.has_results:
        return []
    now = Findings(before)
    then = Findings(after)
    return [*_spoiled_examples(now, then), *verdict_changes(now, then)]
