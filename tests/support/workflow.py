"""Runs the check in a downloaded workflow as GitHub would: its own script and settings, in a git repository."""

import os
import subprocess
import sys
from pathlib import Path

import yaml

from tests.support.server import environment


def git(folder, *arguments):
    who = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    return subprocess.run(["git", *who, *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def commit_all(folder):
    git(folder, "init", "--quiet")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "Before the change")


def run_workflow(folder, event, secrets):
    workflow = yaml.safe_load((folder / ".github/workflows/golden-set.yml").read_text())
    [step] = [step for step in workflow["jobs"]["gate"]["steps"] if step.get("name") == "Check the change"]
    expressions = {f"${{{{ secrets.{name} }}}}": value for name, value in secrets.items()}
    expressions["${{ github.event.pull_request.base.sha || github.sha }}"] = git(folder, "rev-parse", "HEAD").strip()
    settings = {name: expressions.get(value, value) for name, value in step["env"].items()}
    settings |= {"GITHUB_EVENT_NAME": event, "GITHUB_STEP_SUMMARY": "summary.md", "RUNNER_TEMP": str(folder.parent)}
    settings["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, cwd=folder, env=environment(**settings), capture_output=True, text=True)
