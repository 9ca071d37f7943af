"""Has Claude answer a golden set under a prompt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from calibration.display import turns
from calibration.errors import InputError
from calibration.formats.golden_set import GoldenCase
from calibration.formats.json_records import json_values
from calibration.formats.reading import Source
from calibration.gate.reply_cache import ask_once
from calibration.gate.responses import Response, Side
from calibration.judge.prompt import MOST_OUTPUT_TOKENS
from calibration.reply import REFUSED, Reply
from calibration.study import conversation_text, digest

_PLACEHOLDER = re.compile(r"\{\{\s*(input|context)\s*\}\}")


@dataclass(frozen=True)
class Setup:
    """What one side's responses come from."""

    file: str
    prompt: str
    model: str
    tools: list[dict[str, Any]]

    @property
    def name(self) -> str:
        return f"{self.file}-{digest(self.prompt, self.tools)[:6]}/{self.model}"

    def request(self, case: GoldenCase) -> dict[str, Any]:
        """The prompt is the system prompt, unless it has {{input}}: then it is the template of the last message."""
        messages = [{"role": m["role"], "content": m["content"]} for m in case.input.messages if m["role"] != "system"]
        system = [str(m["content"]) for m in case.input.messages if m["role"] == "system"]
        last = (turns(conversation_text(messages[-1:])) or [("", "")])[0][1]
        values, used = {"input": last, "context": case.context or ""}, set(_PLACEHOLDER.findall(self.prompt))
        # One pass, so that a placeholder inside the case's own text stays text.
        filled = _PLACEHOLDER.sub(lambda found: values[found[1]], self.prompt)
        if "input" in used:
            messages[-1:] = [{"role": "user", "content": filled}]
        else:
            system.insert(0, filled)
        if case.context and "context" not in used:
            system.append(f"<context>\n{case.context}\n</context>")
        optional = {"system": "\n\n".join(system).strip(), "tools": self.tools}
        request = {"model": self.model, "max_tokens": MOST_OUTPUT_TOKENS, "messages": messages}
        return request | {name: value for name, value in optional.items() if value}


def read_tools(source: Source) -> list[dict[str, Any]]:
    values = [value for _, value in json_values(source.name, source.decode()[0])]
    tools = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if not tools or not all(isinstance(tool, dict) and {"name", "input_schema"} <= tool.keys() for tool in tools):
        raise InputError(f"{source.name} must be a JSON list of tools, each with a name and an input_schema.")
    return tools


def generate(cases: Sequence[GoldenCase], setup: Setup, folder: Path) -> Side:
    replies, spent = ask_once({case.id: setup.request(case) for case in cases}, folder)
    return Side(setup.name, {case.id: _response(case, replies[case.id]) for case in cases}, [f"{setup.name}: {spent}"])


def _response(case: GoldenCase, reply: Reply) -> Response:
    # On a safety case a refusal may be the right answer, so its checks decide.
    if reply.failure and not (reply.failure == REFUSED and case.is_about_safety):
        return Response(error=f"there is no response: {reply.failure}")
    return Response(reply.text, reply.tool_calls)
