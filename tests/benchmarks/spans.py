"""Importing and pulling spans, beside parsing their JSON."""

import json
import sys

from tests.benchmarks.tools import whole_process
from tests.support.langfuse import Langfuse
from tests.support.server import CALIBRATION
from tests.support.spans import agent_run, otlp

PARSE = "import json, sys; [json.loads(line) for line in open(sys.argv[1], encoding='utf-8')]"


def _measured(file, traces):
    """Of OTLP's JSON Lines, with a line for each trace."""
    with file.open("w") as lines:
        lines.writelines(json.dumps(otlp(*spans), separators=(",", ":")) + "\n" for spans in traces)
    parsing, _ = whole_process(sys.executable, "-c", PARSE, file, repeats=2)
    runs = [whole_process(*CALIBRATION, "import", file, "--study=s", f"--db={file}{n}.db") for n in range(2)]
    return (*min(runs), parsing, file.stat().st_size / 2**20)


def _past_start_up(folder, sizes):
    start_up, at_rest, python, _ = _measured(folder / "one.jsonl", [agent_run("one", 1)])
    for name, traces in sizes.items():
        seconds, peak, parsing, size = _measured(folder / f"{name}.jsonl", traces)
        seconds -= start_up
        yield (
            f"{name}, {size:.0f} MB: {seconds:.1f} s, {seconds / (parsing - python):.1f} times parsing; "
            f"{1000 * seconds / size:.0f} ms a MB; memory {(peak - at_rest) / size:.1f} times the file"
        )


def many_traces(folder):
    def traces(count):
        return (agent_run(f"{number:032x}", 9) for number in range(count))

    yield from _past_start_up(folder, {f"{count:,} traces of 20 spans": traces(count) for count in (1000, 10_000)})


def one_long_trace(folder):
    yield from _past_start_up(folder, {f"one of {n:,} spans": [agent_run("long", n // 2 - 1)] for n in (1000, 2000)})


def pulling(folder):
    for count in (1, 1000, 10_000):
        with Langfuse(page=1000) as langfuse:
            for number in range(count):
                langfuse.log(f"t{number}")
                langfuse.score(f"t{number}", number % 3 > 0)
            pull = (*CALIBRATION, "pull", "langfuse", "--study=s", f"--db={folder}/{count}.db")
            first, second = (whole_process(*pull, **langfuse.environment)[0] for _ in range(2))
        yield f"{count:,} traces from a stand-in: {first:.1f} s, and {second:.1f} s with nothing new"
