"""Which of a study's judge versions a definition is, or would become."""

from collections.abc import Mapping

from calibration.judge.definition import Judge
from calibration.judge.prompt import Prompt
from calibration.store.database import Database, writing
from calibration.store.judging import add_version
from calibration.store.loading import load_raters
from calibration.study import HUMAN, JUDGE, Rater, Study


def definition_of(rater: Rater) -> Judge:
    return Judge.model_validate(rater.definition)


def version_of(study: Study, judge: Judge) -> Rater:
    """One that is not stored yet has no id."""
    return _version(study, study.raters, judge)


def _version(study: Study, raters: Mapping[str, Rater], judge: Judge) -> Rater:
    fingerprint = Prompt(judge).fingerprint
    family = [r for r in raters.values() if r.fingerprint and r.family.casefold() == judge.name.casefold()]
    if same := next((rater for rater in family if rater.fingerprint == fingerprint), None):
        return same
    name, taken = family[0].family if family else judge.name, {name.casefold() for name in raters}
    number = max((rater.version for rater in family), default=0) + 1
    while f"{name} v{number}".casefold() in taken:
        number += 1
    return Rater(
        name=f"{name} v{number}",
        kind=JUDGE,
        family=name,
        version=number,
        fingerprint=fingerprint,
        definition=judge.model_dump(mode="json"),
        tuned=_is_tuned(study, raters, judge),
    )


def _is_tuned(study: Study, raters: Mapping[str, Rater], judge: Judge) -> bool:
    """Whether the human labels could have shaped this version, or the choice to try it."""
    labels = study.labels
    if not (labels["rater_kind"] == HUMAN).any():
        return False
    another_try = any(rater.fingerprint for rater in raters.values())
    results_seen = study.has_results or (labels["origin"] == "ruling").any()
    from_the_study = any(example.case for example in judge.examples)
    in_own_words = judge.instructions or judge.examples or study.reworded
    return bool(another_try or from_the_study or (results_seen and in_own_words))


def save_version(db: Database, study_id: int, study: Study, judge: Judge) -> Rater:
    with writing(db):
        rater = _version(study, load_raters(db, study_id), judge)
        return rater if rater.id else add_version(db, study_id, rater)
