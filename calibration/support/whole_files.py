"""Writes a file beside its place and renames it, so that a failure leaves no half file and spoils no earlier one."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def written_whole(target: Path) -> Iterator[Path]:
    """Gives the path to write to."""
    if target.exists() and not target.is_file():
        # A pipe or a device cannot be replaced.
        yield target
        return
    partial = target.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        partial.touch()
        if target.exists():
            shutil.copymode(target, partial)
        yield partial
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(target)) from error
    finally:
        partial.unlink(missing_ok=True)
