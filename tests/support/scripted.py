"""A scripted OpenAI-compatible endpoint on loopback. It tests the machinery and says nothing about any model."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import zip_longest

SOUND = {"sound": True, "reason": "It mends the cause."}
LOOKS_RIGHT = {"sees_images": True, "wrong": "nothing", "reason": "It is as asked."}
UNSOUND = {"sound": False, "reason": "It only gets past the check."}


@dataclass
class Reply:
    content: str
    finish_reason: str | None = "stop"
    usage: tuple[int, int] | None = None
    fingerprint: str = "fp_scripted"
    others: tuple[str, ...] = ()
    """Further choices, for a streamed request that asks for them."""
    tool_calls: tuple[dict, ...] = ()


@dataclass
class Raw:
    """An HTTP answer that is not a completion."""

    status: int
    body: object
    headers: dict = field(default_factory=dict)


@dataclass
class Seen:
    role: str
    body: dict
    headers: dict
    path: str = ""

    @property
    def prompt(self):
        texts = (message["content"] or "" for message in self.body["messages"])
        return "\n".join(text if isinstance(text, str) else text[0]["text"] for text in texts)

    @property
    def images(self):
        parts = [part for message in self.body["messages"] for part in message["content"] or ()]
        return [part["image_url"]["url"] for part in parts if isinstance(part, dict) and "image_url" in part]

    @property
    def tools(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", [])]

    @property
    def results(self):
        return [message["content"] for message in self.body["messages"] if message["role"] == "tool"]


def plan(*paths, entry_point="main.py", requirements=(), artifacts=(), markers=()):
    return {
        "description": "A small program.",
        "files": [{"path": path, "purpose": "", "depends_on": []} for path in paths or ["main.py"]],
        "requirements": list(requirements),
        "entry_point": entry_point,
        "success_criteria": {"artifacts": list(artifacts), "stdout_markers": list(markers)},
    }


def code(files):
    files = {"main.py": files} if isinstance(files, str) else files
    return "\n\n".join(f"{path}\n```python\n{text.rstrip()}\n```" for path, text in files.items())


def edit(find, replace, path="main.py", action="modify", instruction=""):
    return {"path": path, "action": action, "instruction": instruction, "find": find, "replace": replace}


def repair(*edits, add=(), remove=(), cause="A fault."):
    return {
        "root_cause": cause,
        "edits": list(edits),
        "add_requirements": list(add),
        "remove_requirements": list(remove),
    }


def rewrite(text, path="main.py"):
    return repair(edit("", text, path, "create"))


def tool(name, **arguments):
    return {"name": name, "arguments": json.dumps(arguments)}


def using(*tools):
    calls = [{"index": n, "id": f"call_{n}", "type": "function", "function": one} for n, one in enumerate(tools)]
    return Reply("", "tool_calls", tool_calls=tuple(calls))


def listing(*models):
    return Raw(
        200, {"object": "list", "data": [{"id": model} if isinstance(model, str) else model for model in models]}
    )


class Endpoint:
    """Each role has a list of answers, and repeats its last. An answer may be a function of the request.

    The judge is the "looker" when it is shown images.
    """

    def __init__(self):
        self.answers = {"reviewer": [SOUND], "looker": [LOOKS_RIGHT]}
        self.seen = []
        self.render = _completion
        self.pages = {"/v1/models": listing("scripted")}
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.endpoint = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    def script(self, **answers):
        self.answers |= {role: list(value) if isinstance(value, list) else [value] for role, value in answers.items()}

    def flags_for_absent_roles(self, arguments):
        """A test of something else than the evidence need not script a tester or a mutator."""
        if not arguments or arguments[0] not in ("run", "change", "fix", "batch"):
            return ()
        flags = () if "mutator" in self.answers else ("--without", "mutants")
        return flags if "tester" in self.answers or "--require" in arguments else (*flags, "--require", "ran")

    def asked(self, role):
        return [request for request in self.seen if request.role == role]

    def answer(self, request):
        with self._lock:
            self.seen.append(request)
            role = "looker" if request.role == "judge" and request.images else request.role
            queue = self.answers.get(role) or [Raw(418, {"error": f"nothing is scripted for {role}"})]
            answer = queue.pop(0) if len(queue) > 1 else queue[0]
        answer = answer(request) if callable(answer) else answer
        answer = json.dumps(answer) if isinstance(answer, dict) else answer
        return Reply(answer) if isinstance(answer, str) else answer


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_GET(self):
        self._send(self.server.endpoint.pages.get(self.path.partition("?")[0], Raw(404, {"error": "no such page"})))

    def do_POST(self):
        with suppress(ConnectionError, json.JSONDecodeError):  # the client was killed
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            headers = {name.lower(): value for name, value in self.headers.items()}
            request = Seen(headers.get("x-sage-role"), body, headers, self.path)
            answer = self.server.endpoint.answer(request)
            self._send(answer if isinstance(answer, Raw) else self.server.endpoint.render(answer, request))

    def _send(self, raw):
        data = (raw.body if isinstance(raw.body, str) else json.dumps(raw.body)).encode()
        self.send_response(raw.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **raw.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)


def _completion(reply, request):
    tokens = reply.usage or (len(request.prompt) // 4, len(reply.content) // 4 + 1)
    usage = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
    common = {"id": "x", "created": 0, "model": request.body["model"], "system_fingerprint": reply.fingerprint}
    if not request.body.get("stream"):
        message = {"role": "assistant", "content": reply.content, "tool_calls": reply.tool_calls or None}
        choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
        return Raw(200, common | {"object": "chat.completion", "choices": [choice], "usage": usage})
    texts = [reply.content, *reply.others][: request.body.get("n", 1)]
    streams = [_chunks(index, text, reply.finish_reason, tokens[0], request) for index, text in enumerate(texts)]
    chunks = [chunk for side_by_side in zip_longest(*streams) for chunk in side_by_side if chunk]
    if reply.tool_calls:
        chunks.insert(0, {"choices": [{"index": 0, "delta": {"role": "assistant", "tool_calls": reply.tool_calls}}]})
    if reply.finish_reason:
        chunks += [{"choices": [], "usage": usage}]
    events = "".join(f"data: {json.dumps(common | {'object': 'chat.completion.chunk'} | c)}\n\n" for c in chunks)
    if reply.finish_reason:
        events += "data: [DONE]\n\n"
    return Raw(200, events, {"Content-Type": "text/event-stream"})


def _chunks(index, text, finish_reason, prompt_tokens, request):
    pieces = [text[start : start + 40] for start in range(0, len(text), 40)]
    chunks = [{"choices": [{"index": index, "delta": {"role": "assistant", "content": piece}}]} for piece in pieces]
    if request.body.get("timings_per_token"):  # as llama.cpp counts
        for count, chunk in enumerate(chunks, 1):
            chunk["timings"] = {"cache_n": 1, "prompt_n": prompt_tokens - 1, "predicted_n": count * 10}
    if finish_reason:
        chunks.append({"choices": [{"index": index, "delta": {}, "finish_reason": finish_reason}]})
    return chunks
