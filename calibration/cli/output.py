"""What commands print and write."""

import sys
from pathlib import Path

import click

from calibration.errors import InputError, harmless
from calibration.whole_files import written_whole


def say(*lines: str) -> None:
    """Everything but results goes to standard error."""
    for line in lines:
        click.echo(harmless(line), err=True)


def deliver(data: bytes, output: Path | None) -> None:
    if output is None:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return
    if output.is_file():
        with output.open("rb") as existing:
            if existing.read(15) == b"SQLite format 3":
                raise InputError(f"{output} is a database, and was left as it is. Choose another name for the output.")
    with written_whole(output) as partial:
        partial.write_bytes(data)
    say(f"Wrote {output}")
