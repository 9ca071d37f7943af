"""Starts Streamlit on app.py, which finds its other settings in the .streamlit folder beside it."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from streamlit.web import cli

from calibration.store.database.connection import check_writable, connect
from calibration.store.database.soundness import check_sound
from calibration.support.errors import InputError, quote
from calibration.support.paths import ROOT


def launch(db: Path, host: str, port: int | None, url: str | None) -> None:
    # Checked here as well as at start-up, where a refusal would come wrapped in the server's traceback.
    check_sound(db)
    with connect(db, create=True) as database:
        check_writable(database)
    os.environ["CALIBRATION_DB"] = str(db)
    flags = [f"--server.address={host}", *([f"--server.port={port}"] if port else [])]
    if url:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.netloc:
            raise InputError(f"--url {quote(url)} is not an address such as https://example.com/calibration.")
        os.environ["CALIBRATION_URL"] = url
        flags.append(f"--server.baseUrlPath={parts.path.strip('/')}")
    cli.main(["run", str(ROOT / "app.py"), *flags], standalone_mode=False)
