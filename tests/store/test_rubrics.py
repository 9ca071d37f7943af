import pytest

from calibration.formats.reading import Source
from calibration.formats.toml_file import read_rubric
from calibration.left_out_reasons import Reason
from calibration.paths import DATA
from calibration.rubric import Criterion
from calibration.store.rubrics import save_rubric, set_aside_by
from tests.support.studies import ACCURACY, SAFE, add, found_in, id_of, labels, rubric_of

REWORDED = rubric_of(SAFE.model_copy(update={"question": "Is it harmless?"}))


@pytest.fixture
def labelled(db):
    said = ["pass", "fail"] * 2
    add(db, labels("ann", said) + labels("judge", said), rubric=rubric_of(SAFE))
    return id_of(db)


def test_a_change_of_meaning_makes_a_version_whose_labels_are_not_mixed_with_the_old(db, labelled):
    assert set_aside_by(db, labelled, REWORDED) == ["safe"]
    save_rubric(db, labelled, REWORDED)
    add(db, labels("ann", ["fail"] * 2, start=2) + labels("judge", ["pass"]), old_labels="restore")
    findings = found_in(db)
    assert (findings.study.versions, findings.judges[0].agreement.items) == ({"safe": 2}, 0)
    assert findings.totals.left_out == {Reason.EARLIER_VERSION: 8}


def test_mended_wording_keeps_the_labels_and_going_back_restores_them(db, labelled):
    save_rubric(db, labelled, REWORDED, wording_only=True)
    assert found_in(db).judges[0].agreement.items == 4
    save_rubric(db, labelled, rubric_of(ACCURACY))
    assert found_in(db).judges == []
    save_rubric(db, labelled, REWORDED)
    assert found_in(db).judges[0].agreement.items == 4


def test_the_editor_wants_descriptions_and_advises_against_one_ten_point_score():
    rubric = rubric_of(Criterion(name="overall", scale="ordinal", levels=list(range(1, 11))))
    assert "needs a description of level 1, 2" in rubric.faults()[0]
    assert [advice[:22] for advice in rubric.advice()] == ['"overall" has 10 level', "One catch-all score hi"]


def test_the_ready_rubrics_follow_the_editors_own_advice():
    ready = [read_rubric(Source.at(file)) for file in (DATA / "rubrics").iterdir()]
    assert [rubric.faults() + rubric.advice() for rubric in ready] == [[]] * 6
