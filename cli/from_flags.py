"""From flags to a request."""

import sys
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..config import Config
from ..llm.structured import describe_invalid
from ..runs.requests import RunRequest
from ..runs.steering import Steering
from ..state.errors import InputError
from ..state.options import Options
from ..state.paths import inside_project
from ..state.run import MAX_GOAL_BYTES
from ..state.text import decode, is_binary, one_line, storable, warning_of_a_guess
from .flags import CheckFlags, LoopFlags, ModelFlags, RepairFlags, RequestFlags, SandboxFlags, SteeringFlags


def read_goal(goal: str | None, file: str | None) -> str:
    if (goal is None) == (file is None):
        raise InputError(
            'Give one goal: either in words, as in sage run "Print the first ten primes", or with -f FILE.'
        )
    if file is None:
        return str(goal)
    enough = 4 * MAX_GOAL_BYTES + 8  # even as UTF-32, more than this is over the limit
    try:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as source:
            body = source.read(enough)
    except OSError as error:
        raise InputError(f"The goal file {file} cannot be read: {error.strerror}.") from error
    if is_binary(body):
        raise InputError(f"The goal file {file} is not plain text.")
    if guess := warning_of_a_guess(file, body):
        print(f"warning: {one_line(guess)}", file=sys.stderr)
    return decode(body)


def request_from(
    task: str,
    checks: CheckFlags,
    sandbox: SandboxFlags,
    loop: LoopFlags,
    *,
    goal: str = "",
    source: Path | None = None,
    output: Path | None = None,
    apply: bool = False,
    branch: str | None = None,
    review: bool = False,
    repairs: RepairFlags | None = None,
) -> RunRequest:
    config, repairs = Config.load(), repairs or RepairFlags()
    try:
        options = _options(checks, loop, repairs, review)
        settings = config.settings(
            loop.base_url,
            loop.model,
            use_model=options.use_model,
            strong_base_url=loop.strong_base_url,
            strong_model=loop.strong_model,
            output_dir=str(output) if output else None,
            apply=apply,
            branch=branch,
            **_given_settings(loop, sandbox),
        )
    except ValidationError as error:
        raise InputError(f"An option is not valid: {describe_invalid(error)}.") from error
    if loop.candidates == 1 and not settings.endpoint.base_url:  # a built-in model would otherwise get more
        options.without.append("candidates")
    hints = [storable(loop.hint)] if loop.hint else []
    warnings = config.key_warnings(settings.endpoint)
    return RunRequest(task, goal, options, settings, source, checks.inputs or [], hints, warnings)


def steering_from(flags: SteeringFlags) -> Steering:
    options = _given_request(flags) | {"candidates": flags.candidates, "migrate_tests": flags.migrate_tests or None}
    return Steering(
        max_iterations=flags.max_iterations,
        max_tokens=flags.max_tokens,
        model=flags.model,
        base_url=flags.base_url,
        strong_model=flags.strong_model,
        strong_base_url=flags.strong_base_url,
        hint=flags.hint,
        settings=_given_settings(flags, flags) | _given({"apply": flags.apply or None, "branch": flags.branch}),
        options=_given(options),
        inputs=flags.inputs or [],
        bug=described(flags.bug),
    )


def described(bug: str | None) -> str | None:
    if bug is not None and not bug.strip():
        raise InputError("--bug needs some words: what you did, what happened and what should have.")
    return bug and bug.strip()


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _given_settings(model: ModelFlags, sandbox: SandboxFlags) -> dict[str, Any]:
    """Those that the flags set, by their names in `Settings`."""
    roles = {"planner": model.planner_model, "coder": model.coder_model, "feedback": model.feedback_model}
    roles |= {"tester": model.tester_model, "judge": model.judge_model}
    values = {
        "role_models": {role: name for role, name in roles.items() if name} or None,
        "temperature": model.temperature,
        "reasoning_effort": model.reasoning_effort,
        "request_timeout": model.request_timeout,
    }
    return _given(values) | sandbox.sandbox_settings()


def _given_request(flags: RequestFlags) -> dict[str, Any]:
    """Those that the flags set, by their names in `Options`."""
    if any(not text.strip() for text in flags.expect_output or []):
        raise InputError("--expect-output needs some text.")
    values = {
        "expect_files": [_expected_file(path) for path in flags.expect_file or []] or None,
        "expect_output": [storable(text) for text in flags.expect_output or []] or None,
        "command": flags.command,
    }
    return _given(values)


def _options(checks: CheckFlags, loop: LoopFlags, repairs: RepairFlags, review: bool) -> Options:
    without = list(loop.without or [])
    if loop.no_lessons:
        without.append("lessons")
    given: dict[str, Any] = {
        "strategy": loop.strategy,
        "oracle": checks.oracle,
        "max_iterations": loop.max_iterations,
        "max_tokens": loop.max_tokens,
        "without": without,
        "candidates": loop.candidates,
        "kind": checks.kind,
        "require": checks.require,
        "migrate_tests": repairs.migrate_tests or None,
        "use_model": False if repairs.no_model else None,
        "search_seconds": repairs.search_time,
    }
    chosen = _given(given) | _given_request(checks)
    return Options(review=review, **chosen)


def _expected_file(path: str) -> str:
    try:
        return inside_project(storable(Path(path).as_posix()))
    except ValueError as error:
        raise InputError(f"--expect-file {error}.") from error
