"""Runs the command line in this process."""

import json

from click.testing import CliRunner

from calibration.cli import main
from tests.support.studies import jsonl


def run(*arguments, exits=0, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == exits, result.output
    return result


def report(*arguments):
    return json.loads(run("report", *arguments, "--format", "json").stdout)


def written(path, rows):
    path.write_bytes(jsonl(rows).data)
    return path
