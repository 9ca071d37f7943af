"""The `calibration` command. Each command imports what it needs when it runs, so that --help is instant."""

import gc
import sqlite3
import sys
from typing import Any

import click

from calibration.cli import adjust, gate, import_export, judge, report_check, server
from calibration.cli.output import say
from calibration.cli.remedy_words import with_flags
from calibration.errors import InputError, database_trouble


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            say(f"Error: {with_flags(error)}")
        except sqlite3.DatabaseError as error:
            say(f"Error: {database_trouble(error)}")
        except BrokenPipeError:
            raise
        except OSError as error:
            say(f"Error: {error.filename or 'A file'}: {error.strerror}.")
        except (KeyboardInterrupt, click.Abort):
            # Click's own exit code, 1, would read as a verdict.
            say("Stopped.")
            sys.exit(130)
        sys.exit(2)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="calibration")
def main() -> None:
    """Find out whether your LLM judge agrees with your experts."""
    # Loading libraries and reading rows make millions of objects and little garbage. So look for it less often.
    gc.set_threshold(100_000)


for command in (
    server.demo,
    server.serve,
    server.link,
    server.backup,
    import_export.import_,
    import_export.export,
    adjust.adjust,
    report_check.report,
    report_check.check,
    judge.judge,
    judge.prove,
    gate.gate,
):
    main.add_command(command)
