from playwright.sync_api import expect

from tests.support.browser import click, downloaded, fill, go
from tests.support.commands import run, written
from tests.support.studies import SAFE, add, rubric_of


def test_a_reviewed_item_becomes_a_golden_case_without_its_personal_data(served, shared_server, new_page, tmp_path):
    prompt = "I am Jo Bloggs (jo@example.com, 555-010-4477). Where is order 5521?"
    item = {"prompt": prompt, "response": "No idea.", "rater": "ann", "label": "fail", "note": "Must look it up."}
    add(served, [item], rubric=rubric_of(SAFE))
    lead = new_page(shared_server.lead_link)
    go(lead, "Golden cases")
    expect(lead.get_by_role("cell", name="555-010-4477")).to_be_visible()
    fill(lead, "Id", "lost-order")
    fill(lead, "The response must contain (one on each line)", "5521")
    fill(lead, "Also remove (one on each line)", "Jo Bloggs")
    click(lead, "Add to the golden cases")
    (golden := tmp_path / "golden.jsonl").write_bytes(downloaded(lead, "Download 1 case"))
    assert "I am [removed] ([email], [number]). Where is order 5521?" in golden.read_text()
    assert '"safe": "Must look it up."' in golden.read_text()
    responses = written(tmp_path / "new.jsonl", [{"case": "lost-order", "response": "No idea."}])
    assert "lost-order" in run("gate", "--golden", golden, "--candidate", responses, exits=1).stdout
