"""Raw output, reduced to a short typed failure with a stable signature."""

import re

from ..state.attempt import Attempt
from ..state.diagnosis import Failure, FailureKind
from ..state.execution import Crash, Execution, Frame
from ..state.paths import is_whole_file
from ..state.text import counted, shorten
from ..workspace.files import ProjectFiles
from .own_servers import misses_its_own_server

UNMET = "It runs, but these are not met: "
_NO_NETWORK = re.compile(
    r"Temporary failure in name resolution|Name or service not known|Network is unreachable|gaierror"
    r"|Failed to establish a new connection|urlopen error \[Errno|ConnectionRefusedError|Could not resolve host"
    r"|NameResolutionError|ConnectError|nodename nor servname"
)
_SOCKET_CALL = re.compile(r"connect|bind\(|sendto|socket\(|listen\(")
_KINDS: dict[str, FailureKind] = {
    "SyntaxError": "syntax",
    "IndentationError": "syntax",
    "TabError": "syntax",
    "ImportError": "import",
    "ModuleNotFoundError": "import",
}


def describe(attempt: Attempt, files: ProjectFiles) -> Failure:
    execution = attempt.execution
    if attempt.rejected:
        return _failure("rejected", f"Rejected: {attempt.rejected}")
    if execution is None:
        error = attempt.environment.error
        said = re.sub(r"^(error: )?No solution found[^\n]*\n\s*(cause: )?", "", error)
        return _failure("install", "The requirements do not install: " + shorten(" ".join(said.split()), 300), error)
    if attempt.passed and attempt.hazards:
        risks = "; ".join(map(str, attempt.hazards[:6]))
        frames = [Frame(path=hazard.path, line=hazard.line) for hazard in attempt.hazards[:1]]
        failure = _failure(
            "unmet", f"It passes, but has security risks: {risks}", "Remove them, and keep what it does."
        )
        return failure.model_copy(update={"frames": frames, "source_line": files.line(frames[0].path, frames[0].line)})
    if attempt.stage == "finished":
        settled = [check for check in attempt.unmet if not check.disputed]
        unmet = "; ".join(map(str, (settled or attempt.unmet)[:5]))
        detail = f"It printed:\n{_tail(execution.stdout) or '(nothing)'}\n{_tail(execution.stderr)}".strip()
        failure = _failure("unmet", UNMET + unmet, detail)
        frames = [place for check in attempt.unmet for place in check.places][5::-1]
        line = files.line(frames[-1].path, frames[-1].line) if frames else ""
        return failure.model_copy(update={"frames": frames, "source_line": line})
    crash = execution.crash or Crash()
    frames = [frame for frame in crash.own_frames if frame.path in files][-6:]
    line = files.line(frames[-1].path, frames[-1].line)[:300] if frames else ""
    kind, summary, detail = _explain(execution, crash, line, files)
    if smoke := next((check for check in (execution.use.checks if execution.use else []) if not check.passed), None):
        fault = f'It fails the check "{smoke.name}" ({smoke.detail})'
        summary = f"{fault}: {summary}" if crash.exception or execution.limit_kind else fault
    failure = _failure(kind, summary, detail)
    if crash.exception and not execution.limit:
        failure = failure.model_copy(update={"signature": signature(f"{crash.exception}: {crash.message}")})
    return failure.model_copy(update={"frames": frames, "source_line": line})


def _explain(execution: Execution, crash: Crash, line: str, files: ProjectFiles) -> tuple[FailureKind, str, str]:
    if execution.limit:
        kind: FailureKind = "timeout" if execution.limit_kind == "time" else "limit"
        stuck = f", in {crash.frames[-1].function}()" if crash.frames and not crash.frames[-1].own else ""
        return kind, f"It was stopped at {execution.limit}{stuck}", _tail(execution.stdout + execution.stderr, 600)
    headline, rest = headline_of(crash), crash.message.partition("\n")[2]
    detail = "\n".join([rest.strip(), *(f"Earlier in the chain: {cause}" for cause in crash.causes)]).strip()
    if crash.raised_as:
        detail = f"{detail}\nThe project catches it, and raises {crash.raised_as}".strip()
    prints_it = not crash.exception and _NO_NETWORK.search(execution.stdout + execution.stderr)
    if (_is_network(crash, line) or prints_it) and not misses_its_own_server(execution, files):
        return "network", headline or f"It exited with code {execution.exit_code}, with no network", detail
    if (tests := execution.tests) and tests.failures:
        tally = f"{tests.passed} of {tests.collected} tests pass" if tests.collected else "The tests do not load"
        unloaded = [test for test in tests.having("failed") if is_whole_file(test)]
        if tests.collected and unloaded:
            tally += f", and {counted(len(unloaded), 'file')} of tests cannot be loaded"
        failed = [f"Failed: {test}" for test in tests.failures[:8]]
        return "tests", f"{tally}; {headline or tests.failures[0]}", "\n".join([detail, *failed]).strip()
    if crash.exception:
        return _KINDS.get(crash.exception, "exception"), headline, detail
    last = (execution.stderr.strip() or execution.stdout.strip()).rpartition("\n")[2]
    summary = f"It exited with code {execution.exit_code}" + (f": {shorten(last, 200)}" if last else "")
    return "exit", summary, _tail(f"{execution.stdout}\n{execution.stderr}")


def headline_of(crash: Crash) -> str:
    first = crash.message.partition("\n")[0]
    return shorten(f"{crash.exception}: {first}".removesuffix(": "), 400)


def _is_network(crash: Crash, line: str) -> bool:
    text = crash.in_full
    # Landlock answers a socket call with "permission denied".
    in_socket = _SOCKET_CALL.search(line) or any(frame.path.endswith("/socket.py") for frame in crash.frames[-1:])
    return bool(_NO_NETWORK.search(text) or (in_socket and re.search(r"\[Errno (1|13)\]", text)))


def _failure(kind: FailureKind, summary: str, detail: str = "") -> Failure:
    return Failure(kind=kind, summary=summary, signature=signature(summary), detail=shorten(detail, 2000))


def signature(text: str) -> str:
    """The first line, without what varies between two sightings of one fault."""
    text = re.sub(r"\.? Did you mean.*| \([^()]*\.(py|so)\b[^()]*\)", "", text.partition("\n")[0])
    return re.sub(r"0x[0-9a-f]+|(?<![\w'])\d+(\.\d+)*", "N", text)[:300]


def _tail(text: str, limit: int = 1200) -> str:
    text = text.strip("\n").rstrip()
    return text if len(text) <= limit else "..." + text[-limit:]


def where(failure: Failure) -> str:
    """Such as "main.py:7: total = df['x'].sum()"."""
    if not failure.frames:
        return ""
    return f"{failure.frames[-1].path}:{failure.frames[-1].line}: {failure.source_line}"
