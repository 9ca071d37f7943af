import json

from calibration.formats.reading import Source
from tests.support.studies import table_of


def read(document):
    study = table_of(Source("export.json", json.dumps(document).encode())).study
    rows = study.labels.join(study.items.drop(columns="left_out"), on="item").join(study.cases["prompt"], on="case")
    return study, rows[["prompt", "response_a", "rater", "rater_kind", "label"]].to_numpy().tolist()


def test_label_studio_annotations_are_labels_and_skips_are_not():
    result = [{"from_name": "better", "type": "pairwise", "value": {"selected": "right"}}]
    annotations = [{"completed_by": 3, "result": result}, {"completed_by": 4, "was_cancelled": True, "result": result}]
    _, rows = read([{"id": 9, "data": {"prompt": "Hi", "answer1": "x", "answer2": "y"}, "annotations": annotations}])
    assert rows == [["Hi", "x", "user 3", "human", "right"]]


def test_promptfoo_gives_only_its_rubric_grades_and_never_the_rendered_prompt():
    parts = [
        {"pass": True, "assertion": {"type": "contains", "value": "x"}},
        {"pass": False, "reason": "Curt", "assertion": {"type": "llm-rubric", "value": "polite"}},
    ]
    result = {
        "testIdx": 0,
        "vars": {"question": "Hi"},
        "provider": {"id": "echo"},
        "prompt": {"label": "terse", "raw": "Be terse: Hi"},
        "response": {"output": "x"},
        "gradingResult": {"componentResults": parts},
    }
    study, rows = read({"results": {"results": [result]}})
    assert rows == [["Hi", "x", "llm-rubric", "judge", "fail"]]
    assert study.items["system_a"].tolist() == ["echo / terse"]


def test_inspect_scorers_are_judges():
    sample = {"id": 1, "epoch": 1, "input": "Hi", "output": {"completion": "x"}, "scores": {"qa": {"value": "C"}}}
    log = {"status": "success", "eval": {"eval_id": "e", "task": "t", "model": "m"}, "samples": [sample]}
    assert read(log)[1] == [["Hi", "x", "qa", "judge", "pass"]]


def test_a_battle_holds_only_the_turns_that_were_voted_on():
    def conversation(answer):
        said = ["Hi", answer, "And then?", "Later"]
        return [{"role": role, "content": text} for role, text in zip(["user", "assistant"] * 2, said, strict=True)]

    battle = {
        "question_id": 1,
        "model_a": "m",
        "model_b": "n",
        "winner": "tie (bothbad)",
        "judge": "expert_1",
        "turn": 1,
    }
    _, rows = read([battle | {"conversation_a": conversation("x"), "conversation_b": conversation("y")}])
    assert rows == [["Hi", "x", "expert_1", "human", "tie"]]
