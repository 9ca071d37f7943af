"""What a span's attributes say, by the conventions of OpenInference, MLflow, the AI SDK and OpenTelemetry GenAI."""

from collections.abc import Callable
from typing import Any

from calibration.formats.readers.json_records import Record
from calibration.formats.spans.span import Span, kind_named

# Gives an attribute's value, or None. Most attributes are never asked for, so they are never decoded.
Attribute = Callable[[str], Any]
_HIDDEN = "__REDACTED__"
_MARKS_OF_MESSAGES = ('"role":', '"lc":')


def describe(span: Span, names: Record, get: Attribute) -> None:
    """`names` has the name of each attribute as a key."""
    if "mlflow.spanType" in names:
        _as_mlflow(span, get)
    elif "openinference.span.kind" in names and not _has_genai_content(names):
        _as_openinference(span, names, get)
    elif "ai.operationId" in names:
        _as_ai_sdk(span, get)
    else:
        _as_genai(span, names, get)
    span.session = span.session or str(get("session.id") or get("gen_ai.conversation.id") or "")


def _has_genai_content(names: Record) -> bool:
    """Phoenix adds its own attributes to such a span, but loses some of its messages in doing so."""
    return "gen_ai.input.messages" in names or "gen_ai.tool.call.arguments" in names


def _as_mlflow(span: Span, get: Attribute) -> None:
    span.kind = kind_named(get("mlflow.spanType"))
    span.input = get("mlflow.spanInputs")
    span.output = get("mlflow.spanOutputs")
    span.call_id = str(get("tool_call_id") or "")


def _as_genai(span: Span, names: Record, get: Attribute) -> None:
    operation = get("gen_ai.operation.name") or ("chat" if "gen_ai.input.messages" in names else None)
    if operation is None:
        return
    span.kind = kind_named(operation)
    span.content_setting = "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT, or the framework's own setting"
    if span.kind == "tool":
        span.name = str(get("gen_ai.tool.name") or span.name)
        span.call_id = str(get("gen_ai.tool.call.id") or "")
        span.input = get("gen_ai.tool.call.arguments")
        span.output = get("gen_ai.tool.call.result")
    elif span.kind == "retrieval":
        span.input = get("gen_ai.retrieval.query.text")
        span.output = get("gen_ai.retrieval.documents")
    else:
        span.instructions = get("gen_ai.system_instructions")
        span.input = get("gen_ai.input.messages")
        span.output = get("gen_ai.output.messages")


def _as_ai_sdk(span: Span, get: Attribute) -> None:
    span.content_setting = "turn on the AI SDK's recordInputs and recordOutputs"
    if name := get("ai.toolCall.name"):
        span.kind = "tool"
        span.name = str(name)
        span.call_id = str(get("ai.toolCall.id") or "")
        span.input = get("ai.toolCall.args")
        span.output = get("ai.toolCall.result")
    elif str(get("ai.operationId")).startswith(("ai.generate", "ai.stream")):
        span.kind = "model"
        span.input = get("ai.prompt.messages") or get("ai.prompt")
        text = get("ai.response.text") or get("ai.response.object")
        span.output = {"role": "assistant", "content": text, "tool_calls": get("ai.response.toolCalls")}


def _as_openinference(span: Span, names: Record, get: Attribute) -> None:
    """The flattened messages are read only if need be: a limit on attributes often cuts them short."""
    span.kind = kind_named(get("openinference.span.kind"))
    span.content_setting = "unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_OUTPUTS"
    span.input = _unless_hidden(get("input.value"))
    span.output = _unless_hidden(get("output.value"))
    if span.kind == "tool":
        span.name = str(get("tool.name") or span.name)
        # The model's own call already shows a handoff.
        span.kind = "other" if span.name.startswith("handoff to ") else "tool"
    elif span.kind == "retrieval":
        span.output = _listed("retrieval.documents", names, get) or span.output
    elif span.kind == "model":
        if not _spells_messages(span.input):
            span.input = [_message(one) for one in _listed("llm.input_messages", names, get)] or span.input
        if not _spells_messages(span.output):
            span.output = [_message(one) for one in _listed("llm.output_messages", names, get)] or span.output


def _unless_hidden(value: Any) -> Any:
    return None if value == _HIDDEN else value


def _spells_messages(value: Any) -> bool:
    return isinstance(value, str) and any(mark in value for mark in _MARKS_OF_MESSAGES) and value[-1] in "]}"


def _listed(prefix: str, names: Record, get: Attribute) -> list[Record]:
    """The entries of a flattened list. Each is a single object, such as a message, whose own name is dropped."""
    flat = {name: _unless_hidden(get(name)) for name in names if name.startswith(prefix)}
    return _entries(_nested(flat), *prefix.split("."))


def _nested(flat: Record) -> Record:
    nested: Record = {}
    for name, value in flat.items():
        *path, last = name.split(".")
        holder = nested
        for step in path:
            holder = holder.setdefault(step, {})
        holder[last] = value
    return nested


def _entries(holder: Any, *path: str) -> list[Record]:
    for step in path:
        holder = holder.get(step) or {}
    if isinstance(holder, dict):
        holder = [holder[number] for number in sorted(holder, key=int)]
    return [inner for entry in holder for inner in _nested(entry).values()]


def _message(fields: Record) -> Record:
    blocks = [_block(content) for content in _entries(fields, "contents")]
    return fields | {"content": fields.get("content") or blocks, "tool_calls": _entries(fields, "tool_calls")}


def _block(content: Record) -> Record:
    match content:
        case {"image": {"image": {"url": url}}}:
            return {"type": "image", "image": url}
    return content
