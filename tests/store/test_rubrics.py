import pytest

from calibration.formats.reading import Reading, Source
from calibration.formats.table import read_table
from calibration.formats.toml_file import read_rubric
from calibration.left_out_reasons import Reason
from calibration.paths import DATA
from calibration.review.sampling import Plan, draw
from calibration.rubric import Criterion
from calibration.store.importing import import_table
from calibration.store.rounds import open_round
from calibration.store.rubrics import save_rubric, set_aside_by
from tests.support.studies import (
    ACCURACY,
    BETTER,
    SAFE,
    add,
    found_in,
    graded_responses,
    id_of,
    jsonl,
    labels,
    responses,
    rubric_of,
    stored,
)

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


def test_a_criterion_saved_during_an_import_or_a_draw_is_kept(db):
    add(db, graded_responses(3), rubric=rubric_of(SAFE))

    def edit_meanwhile(known, files, joined):
        save_rubric(db, id_of(db), rubric_of(SAFE, ACCURACY))
        return joined

    def draw_after_an_edit(study):
        save_rubric(db, id_of(db), rubric_of(SAFE, ACCURACY, BETTER))
        return draw(study, Plan())

    import_table(
        db, "s", lambda known: read_table([jsonl(responses(2, start=3))], Reading(), known), adjust=edit_meanwhile
    )
    assert stored(db).rubric.criteria == (SAFE, ACCURACY)
    open_round(db, id_of(db), draw_after_an_edit)
    assert stored(db).rubric.criteria == (SAFE, ACCURACY, BETTER)


@pytest.mark.parametrize("by_import", [False, True])
def test_a_rubric_is_reworded_only_by_a_change_that_comes_after_the_results(db, labelled, by_import):
    assert not stored(db).reworded
    for rubric in (rubric_of(SAFE), rubric_of(SAFE, guidelines="Be strict.")):
        if by_import:
            add(db, labels("ann", ["pass"]), rubric=rubric)
        else:
            save_rubric(db, labelled, rubric)
        assert stored(db).reworded == bool(rubric.guidelines)
