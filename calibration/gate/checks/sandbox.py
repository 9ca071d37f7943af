"""Runs generated code against a case's tests inside bubblewrap, and nowhere else."""

import json
import secrets
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

from calibration.support.errors import InputError

SECONDS = 10
MEMORY_BYTES = 512 * 1024**2
_SCRATCH_BYTES = 32 * 1024**2
_RUNNER = Path(__file__).with_name("inside_sandbox.py")


def run_tests(code: str, tests: str) -> str | None:
    """None if they pass, else what went wrong."""
    require_sandbox()
    return _run(code, tests)


@cache
def require_sandbox() -> None:
    if shutil.which("bwrap") is None or _run("", "assert True") is not None:
        raise InputError(
            "python_tests runs generated code only inside bubblewrap, which is missing or cannot start here. "
            "Install it (apt-get install bubblewrap) and allow user namespaces. No generated code was run."
        )


def _run(code: str, tests: str) -> str | None:
    # Passing means writing this after the last test, so code that merely exits early does not pass.
    password = secrets.token_hex(16)
    job = {"code": code, "tests": tests, "password": password, "memory": MEMORY_BYTES}
    with tempfile.TemporaryFile() as output:
        try:
            subprocess.run(_command(), input=json.dumps(job).encode(), stdout=output, stderr=output, timeout=SECONDS)
        except subprocess.TimeoutExpired:
            return f"the tests took more than {SECONDS} seconds"
        output.seek(0)
        said = output.read(500).decode(errors="replace")
    return None if said == password else said or "the code stopped before the tests had finished"


def _command() -> list[str]:
    python = Path(sys.executable).resolve()
    # Only the system's programs and Python's own library are in view, and none of it can be written to.
    visible = ["/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/lib", "/lib64", "/etc/ld.so.cache"]
    visible += ["/usr/share/zoneinfo", str(Path(sys.base_prefix).resolve() / "lib"), str(python)]
    return [
        *("bwrap", "--unshare-all", "--die-with-parent", "--new-session", "--clearenv", "--cap-drop", "ALL"),
        *("--dev", "/dev", "--size", str(_SCRATCH_BYTES), "--tmpfs", "/tmp", "--chdir", "/tmp"),
        *(word for path in visible for word in ("--ro-bind-try", path, path)),
        *("--remount-ro", "/dev", "--remount-ro", "/"),
        *(str(python), "-I", "-S", "-c", _RUNNER.read_text(encoding="utf-8")),
    ]
