"""The real server in a process of its own, and a plain HTTP client for it."""

import json
import os
import re
import socket
import subprocess
import sys
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

from calibration.store import people
from calibration.store.database.connection import connect
from calibration.store.study.studies import study_named

CALIBRATION = [sys.executable, "-m", "calibration"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def is_the_developers(variable):
    providers = ("ANTHROPIC_", "OPENAI_", "AWS_", "GOOGLE_", "CLOUD_ML_", "VERTEX_")
    tracing = ("MLFLOW_", "PHOENIX_", "LANGFUSE_")
    return variable.startswith((*providers, *tracing, "CALIBRATION_")) or variable.endswith(("_API_KEY", "_BASE_URL"))


def environment(**settings):
    """Without the developer's own key or database, so that no test can reach either."""
    kept = {k: v for k, v in os.environ.items() if not is_the_developers(k)}
    return kept | settings


class Server:
    def __init__(self, db, *arguments, command="serve", env=None):
        self.db, self.port = db, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = db.with_name(f"server-{self.port}.log")
        self.command = [*CALIBRATION, command, "--db", str(db), "--port", str(self.port), *arguments]
        self.env = environment(**env or {})

    def start(self):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, env=self.env, cwd=self.db.parent)

        def printed_link():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"\S+/join/\w+\n", self.log.read_text())

        self.lead_link = wait_until(printed_link)[0].strip()
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()

    def invite(self, name, study=None):
        with connect(self.db) as db:
            return f"{self.url}/join/{people.invite(db, name, study and study_named(db, study).id)}"

    __enter__ = start

    def __exit__(self, failure, *_):
        self.kill()
        assert failure or "Traceback" not in self.log.read_text(), self.log.read_text()


class Client:
    """Signs in with a link, then speaks as the review screen does."""

    def __init__(self, link):
        parts = urlsplit(link)
        self.origin, self.host, self.cookie = f"http://{parts.netloc}", parts.netloc, ""
        _, headers, _ = self.request("GET", parts.path)
        self.cookie, self.home = headers.get("set-cookie", "").partition(";")[0], headers.get("location")

    def request(self, method, path, body=None, **headers):
        connection = HTTPConnection(self.host, timeout=60)
        try:
            connection.request(method, path, body, {"Cookie": self.cookie, "Origin": self.origin} | headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read()
        finally:
            connection.close()

    def sync(self, *votes, **fields):
        status, _, body = self.request("POST", f"{self.home}sync", json.dumps({"votes": votes, **fields}))
        assert status == 200, body
        return json.loads(body)


def vote_on(item, choice=0, revision=1, **fields):
    answers = {criterion["id"]: criterion["options"][choice]["value"] for criterion in item["criteria"]}
    return {"claim": item["claim"], "revision": revision, "answers": answers, "seconds": 3.0} | fields
