"""What happens as the server starts and stops."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from calibration.store.database.connection import connect, default_path
from calibration.store.database.soundness import check_sound
from calibration.store.people import owner_link
from calibration.store.study.deleting import finish_deleting
from calibration.web.server import address, worker


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    # A vote gives up the interpreter at each query, and would wait 5 ms behind any formatting to get it back.
    sys.setswitchinterval(0.0005)
    check_sound(default_path())
    with connect(default_path(), create=True) as db:
        finish_deleting(db)
        link = address.join_link(owner_link(db, sign_out=False))
    print(f"\nSign in as the lead (keep this link to yourself):\n\n  {link}\n", file=sys.stderr, flush=True)
    try:
        yield
    finally:
        worker.stop()
