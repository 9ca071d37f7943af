"""A small Messages API on loopback, with simulated judges behind it. It speaks Chat Completions too."""

import json
import re
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-ant-test-0123456789"


@dataclass
class Refusal:
    """An HTTP error."""

    status: int
    message: str = "no"
    code: str | None = None
    headers: dict = field(default_factory=lambda: {"retry-after": "0.01"})

    @property
    def body(self):
        details = {"details": {"error_code": self.code}} if self.code else {}
        error = {"type": "api_error", "message": self.message, "code": self.code, **details}
        return {"type": "error", "error": error}


@dataclass
class Raw:
    """An HTTP error with a body of its own, and no Retry-After. The header only keeps the SDKs' own retries short."""

    status: int
    body: object
    headers: dict = field(default_factory=lambda: {"retry-after-ms": "1"})


def message(text, stop_reason="end_turn", blocks=()):
    content = [{"type": "thinking", "thinking": "Hmm.", "signature": "s"}, {"type": "text", "text": text}, *blocks]
    return {"content": [] if stop_reason == "refusal" else content, "stop_reason": stop_reason}


def completion(text, finish_reason="stop", **fields):
    said = {"role": "assistant", "content": text, **fields}
    return {"choices": [{"index": 0, "finish_reason": finish_reason, "message": said}]}


def last_words(request):
    return request["messages"][-1]["content"]


def parts(request):
    """The tagged texts of a request's message, by title."""
    return dict(re.findall(r"<(\w+)_[0-9a-f]{12}>\n(.*?)\n</\1_[0-9a-f]{12}>", last_words(request), re.S))


def system_text(request):
    return request["system"] if isinstance(request["system"], str) else request["system"][0]["text"]


def grading(pick):
    """A judge that gives every criterion the label that `pick` chooses from the texts and the levels."""

    def respond(request):
        criteria = request["output_config"]["format"]["schema"]["properties"]
        labels = {key: pick(parts(request), one["properties"]["label"]["enum"]) for key, one in criteria.items()}
        said = {"evidence": ["a quotation"], "explanation": "Simulated."}
        return message(json.dumps({key: said | {"label": label} for key, label in labels.items()}))

    return respond


@grading
def careful(texts, levels):
    if "response" in texts:
        return levels[-1 if "good" in texts["response"] else 0]
    return "a" if "good" in texts["response_a"] else "b"


always_first = grading(lambda texts, levels: levels[0])


class MessagesApi(ThreadingHTTPServer):
    """`respond` maps a request to a `message`, a `Refusal` or, in a batch, "expired"."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.environment = {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": KEY}
        self.environment |= {"LOCAL_BASE_URL": f"{self.url}/v1", "LOCAL_API_KEY": KEY}
        self.reset()

    def reset(self):
        self.respond, self.delay, self.requests, self.batches = careful, 0, [], {}
        self.batches_end, self.confirms_batches, self.at_once, self.most_at_once = True, True, [], 0
        self.paths, self.headers = [], []
        return self

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Killed clients are part of the tests."""

    def answer(self, request):
        self.requests.append(request)
        said = self.respond(request)
        if not isinstance(said, dict):
            return said
        if "content" not in said:
            usage = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100}
            return {"id": "c", "object": "chat.completion", "model": request["model"], "usage": usage} | said
        usage = {"input_tokens": 1000, "output_tokens": 100}
        model = request.get("model", "claude-sonnet-5-6")
        return {"id": "m", "type": "message", "role": "assistant", "model": model, "usage": usage} | said

    def batch(self, name):
        made, results = self.batches[name]
        counts = dict.fromkeys(["canceled", "errored", "expired", "succeeded"], 0) | {"processing": len(results)}
        status = {"processing_status": "ended" if self.batches_end else "in_progress", "request_counts": counts}
        results_url = f"{self.url}/v1/messages/batches/{name}/results"
        return {"id": name, "type": "message_batch", "created_at": made, "results_url": results_url, **status}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def send(self, body):
        status, headers = 200, {"content-type": "text/html" if isinstance(body, str) else "application/json"}
        if isinstance(body, str) and body.startswith("event:"):
            headers = {"content-type": "text/event-stream"}
        if isinstance(body, Refusal | Raw):
            status, headers, body = body.status, headers | body.headers, body.body
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in (headers | {"content-length": len(data)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def do_POST(self):
        api, body = self.server, json.loads(self.rfile.read(int(self.headers["content-length"])))
        api.paths.append(self.path)
        api.headers.append({name.lower(): value for name, value in self.headers.items()})
        key = self.headers["authorization"] or ""
        if key not in (f"Bearer {KEY}", "Bearer none") and not key.startswith(f"AWS4-HMAC-SHA256 Credential={KEY}/"):
            api.requests.append(body)
            return self.send(Refusal(401, f"invalid key {key}"))
        if not self.path.startswith("/v1/messages/batches"):
            api.at_once.append(None)
            api.most_at_once = max(api.most_at_once, len(api.at_once))
            answer = api.answer(body)
            time.sleep(api.delay)
            api.at_once[-1:] = []
            return self.send(_events(answer) if body.get("stream") and isinstance(answer, dict) else answer)
        results = [
            {"custom_id": entry["custom_id"], "result": _result(api.answer(entry["params"]))}
            for entry in reversed(body["requests"])
        ]
        assert all(re.fullmatch(r"[\w-]{1,64}", result["custom_id"]) for result in results)
        api.batches[name := f"batch{len(api.batches)}"] = datetime.now(UTC).isoformat(), results
        return self.send(api.batch(name) if api.confirms_batches else Refusal(502))

    def do_GET(self):
        api, steps = self.server, self.path.partition("?")[0].split("/")[4:]
        if not steps:
            return self.send({"data": [api.batch(name) for name in reversed(api.batches)], "has_more": False})
        if steps[0] not in api.batches:
            return self.send(Refusal(404))
        lines = "".join(json.dumps(result) + "\n" for result in api.batches[steps[0]][1])
        return self.send(lines if steps[1:] else api.batch(steps[0]))


def _events(answer):
    """The message as a stream."""
    events = [{"type": "message_start", "message": answer | {"content": [], "stop_reason": None}}]
    for index, block in enumerate(answer["content"]):
        start = block | {"text": ""} if "text" in block else block
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        if "text" in block:
            delta = {"type": "text_delta", "text": block["text"]}
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
        events.append({"type": "content_block_stop", "index": index})
    if answer["stop_reason"]:
        ending = {"delta": {"stop_reason": answer["stop_reason"]}, "usage": answer["usage"]}
        events += [{"type": "message_delta", **ending}, {"type": "message_stop"}]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def _result(answer):
    if isinstance(answer, Refusal):
        return {"type": "errored", "error": answer.body}
    return {"type": "expired"} if answer == "expired" else {"type": "succeeded", "message": answer}
