"""MLflow and Phoenix themselves on loopback, each from the environment that `make tracing-servers` gives it."""

import os
import signal
import subprocess
from contextlib import contextmanager

import pytest

from calibration.support.paths import ROOT
from tests.support.server import environment, free_port, is_listening, wait_until

_KEEP_TO_LOOPBACK = {
    "DO_NOT_TRACK": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "PHOENIX_TELEMETRY_ENABLED": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
    "PHOENIX_ALLOWED_SANDBOX_PROVIDERS": "NONE",
    "PHOENIX_HOST": "127.0.0.1",
}
# Its gRPC port would listen on every interface, and no setting turns that off.
_PHOENIX = """
from unittest.mock import AsyncMock
from phoenix.server.grpc_server import GrpcServer
GrpcServer.__aenter__ = AsyncMock()
from phoenix.server.main import main
main()
"""


def python_of(service):
    python = ROOT / ".venv" / service / "bin/python"
    if not (ROOT / ".venv" / service / "installed").exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("It needs `make tracing-servers`.")
    return python


def with_its_sdk(service, address, script):
    settings = environment(**_KEEP_TO_LOOPBACK, **address)
    done = subprocess.run([python_of(service), "-c", script], env=settings, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@contextmanager
def running(service, folder):
    """Gives the variable that holds its address."""
    port = free_port()
    if service == "mlflow":
        arguments = ["-m", "mlflow", "server", f"--port={port}", "--workers=1", "--backend-store-uri=sqlite:///m.db"]
        variable = "MLFLOW_TRACKING_URI"
    else:
        arguments = ["-c", _PHOENIX, "serve"]
        variable = "PHOENIX_COLLECTOR_ENDPOINT"
    settings = environment(**_KEEP_TO_LOOPBACK, PHOENIX_PORT=str(port), PHOENIX_WORKING_DIR=str(folder))
    log = folder / f"{service}.log"
    with log.open("w") as output:
        command = [python_of(service), *arguments]
        server = subprocess.Popen(command, cwd=folder, env=settings, stdout=output, stderr=output, process_group=0)
    try:
        wait_until(lambda: is_listening(port) or server.poll() is not None, seconds=300)
        assert server.poll() is None, log.read_text()
        yield {variable: f"http://127.0.0.1:{port}"}
    finally:
        os.killpg(server.pid, signal.SIGKILL)
        server.wait()
