"""From flags to a request."""

import sys
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ..config import Config
from ..llm.structured import describe_invalid
from ..runs.requests import RunRequest
from ..state.errors import InputError
from ..state.options import Options
from ..state.paths import inside_project
from ..state.run import MAX_GOAL_BYTES
from ..state.spec import Task
from ..state.text import decode, is_binary, storable
from .flags import CheckFlags, LoopFlags, RepairFlags, SandboxFlags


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
    return decode(body)


def request_from(
    task: Task,
    checks: CheckFlags,
    sandbox: SandboxFlags,
    loop: LoopFlags,
    *,
    goal: str = "",
    source: Path | None = None,
    output: Path | None = None,
    apply: bool = False,
    review: bool = False,
    repairs: RepairFlags | None = None,
) -> RunRequest:
    config, repairs = Config.load(), repairs or RepairFlags()
    roles = {"planner": loop.planner_model, "coder": loop.coder_model, "feedback": loop.feedback_model}
    roles |= {"tester": loop.tester_model, "judge": loop.judge_model}
    python = sandbox.python
    try:
        options = _options(checks, loop, repairs, review)
        settings = config.settings(
            loop.base_url,
            loop.model,
            use_model=options.use_model,
            strong_base_url=loop.strong_base_url,
            strong_model=loop.strong_model,
            role_models={role: model for role, model in roles.items() if model},
            temperature=loop.temperature,
            reasoning_effort=loop.reasoning_effort,
            request_timeout=loop.request_timeout,
            isolation="none" if sandbox.no_isolation else None,
            python=str(Path(python).absolute()) if python and "/" in python else python,
            timeout=sandbox.timeout,
            memory_mb=sandbox.memory,
            max_processes=sandbox.max_processes,
            max_file_mb=sandbox.max_file_size,
            allow_network=sandbox.allow_network,
            allow_build=sandbox.allow_build,
            allow_sources=sandbox.allow_sources,
            pass_env=sandbox.env or [],
            output_dir=str(output) if output else None,
            apply=apply,
        )
    except ValidationError as error:
        raise InputError(f"An option is not valid: {describe_invalid(error)}.") from error
    hints = [storable(loop.hint)] if loop.hint else []
    warnings = config.key_warnings(settings.endpoint)
    return RunRequest(task, goal, options, settings, source, checks.inputs or [], hints, warnings)


def _options(checks: CheckFlags, loop: LoopFlags, repairs: RepairFlags, review: bool) -> Options:
    if any(not text.strip() for text in checks.expect_output or []):
        raise InputError("--expect-output needs some text.")
    without = list(loop.without or [])
    if loop.no_lessons:
        without.append("lessons")
    given: dict[str, Any] = {
        "strategy": loop.strategy,
        "oracle": checks.oracle,
        "expect_files": [_expected_file(path) for path in checks.expect_file or []],
        "expect_output": [storable(text) for text in checks.expect_output or []],
        "command": checks.command,
        "max_iterations": loop.max_iterations,
        "max_tokens": loop.max_tokens,
        "without": without,
        "candidates": loop.candidates,
        "kind": checks.kind,
        "require": checks.require,
        "migrate_tests": repairs.migrate_tests,
        "search_seconds": repairs.search_time,
    }
    chosen = {name: value for name, value in given.items() if value is not None}
    return Options(review=review, use_model=not repairs.no_model, **chosen)


def _expected_file(path: str) -> str:
    try:
        return inside_project(storable(Path(path).as_posix()))
    except ValueError as error:
        raise InputError(f"--expect-file {error}.") from error
