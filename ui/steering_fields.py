"""The fields with which a run is resumed or forked. Each shows what the run has, and only what differs is passed on."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ..config import OPENAI_URL, checked_url
from ..runs.steering import Steering
from ..state.errors import InputError
from ..state.options import Options, ReasoningEffort, Settings
from ..state.project import digest_of
from ..state.run import RunState
from .advice import FIELDS
from .submissions import check_range, expected_files, lines_of, unquoted


@dataclass(frozen=True)
class _Form:
    key: str
    emptied: list[str] = field(default_factory=list)
    """The flags whose text was taken away."""
    numbers: list[tuple[str, int, int, int]] = field(default_factory=list)

    def check(self) -> None:
        for number in self.numbers:
            check_range(*number)
        if needed := [flag for flag in self.emptied if flag not in ("--strong-model", "--tester-model")]:
            raise InputError(f"“{FIELDS[needed[0]]}” can be changed, but not emptied.")

    def text(self, place: DeltaGenerator, flag: str, now: str | None = None, empty: str = "") -> str | None:
        typed = place.text_input(FIELDS[flag], now or "", key=self.key + flag, placeholder=empty).strip()
        if now and not typed:
            self.emptied.append(flag)
        return typed if typed and typed != now else None

    def lines(self, place: DeltaGenerator, flag: str, empty: str = "More of them, one on each line") -> str:
        return place.text_area(FIELDS[flag], key=self.key + flag, height=68, placeholder=empty)

    def number(self, place: DeltaGenerator, flag: str, now: float, least: int, most: int, step: int = 1) -> int | None:
        shown = max(round(now), least)
        typed = place.number_input(FIELDS[flag], value=shown, step=step, key=self.key + flag)
        self.numbers.append((FIELDS[flag], typed, least, max(most, shown)))
        return None if typed == shown else typed

    def permission(self, place: DeltaGenerator, flag: str, now: bool) -> bool | None:
        return (place.checkbox(FIELDS[flag], now, key=self.key + flag, disabled=now) and not now) or None


def steering_fields(name: str, state: RunState, settings: Settings, first: str = "Model") -> Callable[[], Steering]:
    """What it returns reads the fields, and may refuse them, so it waits for the click. `first` is the tab on top."""
    form, options = _Form(f"{name}-{state.step}-{len(state.hints)}"), state.options
    model_tab, sandbox_tab, request_tab, more_tab = st.tabs(
        ["Model", "Sandbox", "Expectations", "More about models"], default=first
    )
    hint = form.lines(model_tab, "--hint", "What it should know or do differently")
    left, right = model_tab.columns(2)
    url = form.text(left, "--base-url", settings.endpoint.base_url, "A model on this machine")
    model = form.text(right, "--model", settings.endpoint.model, "Chosen for you" if options.use_model else "None")
    left, middle, right = model_tab.columns([2, 1, 1])
    key = left.text_input("Key", key=f"{form.key}-key", type="password", placeholder="Never stored", autocomplete="off")
    iterations = form.number(middle, "--max-iterations", options.max_iterations, 1, 1000)
    tokens = form.number(right, "--max-tokens", options.max_tokens, 1, 10**12, 10_000)
    if not options.use_model:
        model_tab.caption("This run uses no model, so a hint counts only if you name one.")
    sandbox = _sandbox(form, sandbox_tab, settings)
    request = _request(form, request_tab, state)
    strong, (left, right) = settings.strong_endpoint, more_tab.columns(2)
    strong_model = form.text(left, "--strong-model", strong.model if strong else None, "None")
    elsewhere = strong.base_url if strong and strong.base_url != settings.endpoint.base_url else None
    strong_url = form.text(right, "--strong-base-url", elsewhere, "The same")
    calls = _calls(form, more_tab, settings, model)
    dropped = {"strong_endpoint": None} if "--strong-model" in form.emptied else {}

    def read() -> Steering:
        form.check()
        if sandbox["python"] and not re.fullmatch(r"\d+(\.\d+){1,2}", sandbox["python"]):
            raise InputError("The Python version must look like 3.11.")
        base_url = url or (OPENAI_URL if key.strip() and settings.endpoint.base_url is None else None)
        folder = Path(settings.source_dir or "")
        return Steering(
            max_iterations=iterations,
            max_tokens=tokens,
            model=model and unquoted(model),
            base_url=base_url,
            hint=hint.strip() or None,
            strong_model=strong_model,
            strong_base_url=strong_url,
            key_variable=_remembered(key.strip(), base_url or str(settings.endpoint.base_url)) if key.strip() else None,
            settings=_given(sandbox | calls) | dropped,
            options=_options(request),
            inputs=[folder / os.path.expanduser(unquoted(line)) for line in lines_of(request["inputs"])],  # noqa: PTH111
            bug=request["bug"].strip() or None,
        )

    return read


def _calls(form: _Form, tab: DeltaGenerator, settings: Settings, new_model: str | None) -> dict[str, Any]:
    left, right = tab.columns(2)
    tester = form.text(left, "--tester-model", settings.role_models.get("tester"), "The same")
    if new_model and "--tester-model" not in form.emptied:  # a new model takes every role that is not named again
        tester = tester or settings.role_models.get("tester")
    levels, now = get_args(ReasoningEffort), settings.reasoning_effort
    index = levels.index(now) if now else None
    effort = left.selectbox(
        FIELDS["--reasoning-effort"], levels, index, key=f"{form.key}-effort", placeholder="The model's own"
    )
    return {
        "role_models": {"tester": tester} if tester or "--tester-model" in form.emptied else None,
        "reasoning_effort": None if effort == now else effort,
        "request_timeout": form.number(right, "--request-timeout", settings.request_timeout, 1, 10**6),
    }


def _sandbox(form: _Form, tab: DeltaGenerator, settings: Settings) -> dict[str, Any]:
    chosen: dict[str, Any] = {
        "allow_network": form.permission(tab, "--allow-network", settings.allow_network),
        "allow_build": form.permission(tab, "--allow-build", settings.allow_build),
        "allow_sources": form.permission(tab, "--allow-sources", settings.allow_sources),
    }
    left, right = tab.columns(2)
    return chosen | {
        "timeout": form.number(left, "--timeout", settings.timeout, 1, 10**6),
        "memory_mb": form.number(right, "--memory", settings.memory_mb, 32, 10**7, 512),
        "max_processes": form.number(left, "--max-processes", settings.max_processes, 4, 10**6),
        "max_file_mb": form.number(right, "--max-file-size", settings.max_file_mb, 1, 10**7),
        "python": form.text(left, "--python", settings.python, "Such as 3.11"),
        "pass_env": (form.text(right, "--env", empty="Their names") or "").replace(",", " ").split(),
    }


def _request(form: _Form, tab: DeltaGenerator, state: RunState) -> dict[str, Any]:
    options: Options = state.options
    left, right = tab.columns(2)
    chosen: dict[str, Any] = {
        "expect_files": form.lines(left, "--expect-file"),
        "expect_output": form.lines(right, "--expect-output"),
        "command": form.text(tab, "--command", options.command, state.command or "Its entry point"),
        "inputs": form.lines(tab, "--input", "The paths of more of them, one on each line"),
        "bug": form.lines(tab, "--bug", "What you did and what happened") if state.job.takes_a_bug else "",
    }
    if state.spec.may_compare_drafts:
        chosen["candidates"] = form.number(tab, "--candidates", options.candidates, 1, 20)
    if state.job.only_repairs:
        chosen["migrate_tests"] = form.permission(tab, "--migrate-tests", options.migrate_tests)
    return chosen


def _options(request: dict[str, Any]) -> dict[str, Any]:
    lists = {
        "expect_files": expected_files(request["expect_files"]),
        "expect_output": lines_of(request["expect_output"]),
    }
    return _given({name: value for name, value in (request | lists).items() if name in Options.model_fields})


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def _remembered(key: str, url: str) -> str:
    """Keeps the key in the server's environment, which its runs inherit, and gives the variable's name.

    Each endpoint has a variable of its own, so a key never reaches another.
    """
    if not (key.isascii() and key.isprintable()):
        raise InputError("The key holds a character that no key has; paste it again.")
    variable = f"SAGE_{digest_of(checked_url(url).encode())[:12].upper()}_API_KEY"
    os.environ[variable] = key
    return variable
