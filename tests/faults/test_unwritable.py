"""The reviewer is told, and the vote waits in the browser."""

import resource
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from calibration.store.database.connection import writing
from tests.support.browser import claim_in_view, press, saved
from tests.support.server import Server
from tests.support.studies import BETTER, add, pairs, rubric_of, start_round, stored


@contextmanager
def locked(db, _):
    with writing(db):
        yield "locked by another program"


@contextmanager
def full_disk(_, server):
    """The system refuses the server's writes past the first bytes of any file, as it would with no room left."""
    before = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (4096, before[1]))
    yield "disk may be full"
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, before)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit another process's files.")
@pytest.mark.parametrize("fault", [locked, full_disk])
def test_a_vote_waits_until_the_database_can_take_it(db, db_path, new_page, fault):
    add(db, pairs(6), rubric=rubric_of(BETTER))
    start_round(db)
    with Server(db_path) as server:
        page = new_page(server.invite("Ann", "s"))
        claim_in_view(page)
        with fault(db, server) as cause:
            press(page, "t")
            expect(page.get_by_text(cause)).to_contain_text("kept in this browser")
            expect(page.locator("#saved")).not_to_have_text("Saved")
            assert stored(db).labels.empty
        saved(page)
    assert stored(db).labels["label"].tolist() == ["tie"]
