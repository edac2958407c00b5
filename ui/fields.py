"""The fields in which the user makes choices. Each shows what a stored run has, and only what differs is passed on."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, get_args

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from ..config import checked_url
from ..runs.choices import Choices
from ..state.account import HEADINGS
from ..state.errors import InputError
from ..state.options import KindName, ReasoningEffort, Required, Settings
from ..state.paths import inside_project
from ..state.project import digest_of
from ..state.providers import issuer_of
from ..state.run import RunState
from .field_names import LABELS
from .submissions import lines_of, pasted_path, unquoted

_KINDS: dict[KindName, str] = {
    "script": "Script: runs and ends",
    "cli": "Command-line tool",
    "interactive": "Interactive: asks at the terminal",
    "library": "Library",
    "service": "Service: an HTTP API",
    "web": "Web page",
    "dashboard": "Streamlit dashboard",
    "notebook": "Notebook",
    "game": "Game, with pygame",
}
GRADES = {grade: HEADINGS[grade] for grade in get_args(Required)}
_EFFORTS = {level: level for level in get_args(ReasoningEffort)}
_RANGES = {  # The least, the most and the step.
    "max_iterations": (1, 1000, 1),
    "max_tokens": (1, 10**12, 10_000),
    "candidates": (1, 20, 1),
    "timeout": (1, 10**6, 1),
    "request_timeout": (1, 10**6, 1),
    "memory_mb": (32, 10**7, 512),
    "max_processes": (4, 10**6, 1),
    "max_file_mb": (1, 10**7, 1),
}
_MORE = "More of them, one on each line"


@dataclass(frozen=True)
class Form:
    """It draws fields, and collects what they hold under the names that `Choices` takes."""

    key: str
    typed: dict[str, Any] = field(default_factory=dict)
    emptied: list[str] = field(default_factory=list)

    def text(self, place: DeltaGenerator, name: str, now: str | None, empty: str, disabled: bool = False) -> None:
        key = f"{self.key}-{name}"
        text = place.text_input(LABELS[name], now or "", key=key, placeholder=empty, disabled=disabled).strip()
        if now and not text:
            self.emptied.append(name)
        elif text and text != now:
            self.typed[name] = text

    def lines(self, place: DeltaGenerator, name: str, empty: str) -> None:
        text = place.text_area(LABELS[name], key=f"{self.key}-{name}", height=68, placeholder=empty)
        self.typed[name] = text.strip() or None

    def number(self, place: DeltaGenerator, name: str, now: float | None, **looks: Any) -> None:
        """A field with bounds of its own would go on showing a number outside them, and hand over its last good one."""
        least, _, step = _RANGES[name]
        shown = None if now is None else max(round(now), least)
        number = place.number_input(LABELS[name], value=shown, step=step, key=f"{self.key}-{name}", **looks)
        self.typed[name] = None if number == shown else number

    def select(
        self, place: DeltaGenerator, name: str, options: Mapping[Any, str], now: str | None, empty: str = ""
    ) -> None:
        """`options` has the words for each value."""
        index, key = list(options).index(now) if now else None, f"{self.key}-{name}"
        chosen = place.selectbox(LABELS[name], list(options), index, options.__getitem__, key, placeholder=empty)
        self.typed[name] = None if chosen == now else chosen

    def permission(self, place: DeltaGenerator, name: str, now: bool = False) -> None:
        if place.checkbox(LABELS[name], now, key=f"{self.key}-{name}", disabled=now) and not now:
            self.typed[name] = True

    def choices(self, **others: Any) -> Choices:
        """It may refuse what the fields hold, so it waits for the click."""
        named = {name: value for name, value in (self.typed | others).items() if value is not None}
        for name, (least, most, _) in _RANGES.items():
            if not least <= named.get(name, least) <= most:
                raise InputError(f"“{LABELS[name]}” must be from {least:,} to {most:,}.")
        if needed := [name for name in self.emptied if name not in ("strong_model", "tester_model")]:
            raise InputError(f"“{LABELS[needed[0]]}” can be changed, but not emptied.")
        if "python" in named and not re.fullmatch(r"\d+(\.\d+){1,2}", named["python"]):
            raise InputError("The Python version must look like 3.11.")
        named["model"] = unquoted(named.get("model", "")) or None
        named["expect_files"] = _expected_files(named.get("expect_files", ""))
        named["expect_output"] = lines_of(named.get("expect_output", ""))
        named["pass_env"] = named.get("pass_env", "").replace(",", " ").split()
        return Choices.of(**named)


def choose_kind(key: str | None, current: KindName | None = None, unset: str = "") -> KindName | None:
    """With no `current` one, the field may stay empty, and then reads `unset`."""
    names = list(_KINDS)
    index = names.index(current) if current else None
    return st.selectbox("Kind", names, index, format_func=_KINDS.__getitem__, key=key, placeholder=unset)


def resume_fields(name: str, state: RunState, settings: Settings, first: str = "Model") -> Callable[[], Choices]:
    """For resuming or forking a run. What it returns reads the fields. `first` is the tab on top."""
    form = Form(f"{name}-{state.step}-{len(state.hints)}")
    model, sandbox, request, more = st.tabs(["Model", "Sandbox", "Expectations", "More about models"], default=first)
    key = _model(form, model, state, settings)
    _sandbox(form, sandbox, settings)
    _request(form, request, state)
    _other_models(form, more, settings)

    def read() -> Choices:
        url = form.typed.get("base_url") or settings.endpoint.base_url
        tester = form.typed.get("tester_model")
        if "model" in form.typed and "tester_model" not in form.emptied:  # a new model takes every role not named again
            tester = tester or settings.role_models.get("tester")
        folder = Path(settings.source_dir or "")
        choices = form.choices(
            tester_model=None,
            role_models={"tester": tester} if tester or "tester_model" in form.emptied else None,
            inputs=[folder / pasted_path(unquoted(line)) for line in lines_of(form.typed["inputs"] or "")],
        )
        if "strong_model" in form.emptied:
            choices = replace(choices, settings={**choices.settings, "strong_endpoint": None})
        if key and url is None:
            url = issuer_of(key).url
            choices = replace(choices, base_url=url)
        return replace(choices, key_variable=_remembered(key, str(url))) if key else choices

    return read


def _model(form: Form, tab: DeltaGenerator, state: RunState, settings: Settings) -> str:
    """Gives the key, which no `Choices` may hold."""
    form.lines(tab, "hint", "What it should know or do differently")
    left, right = tab.columns(2)
    form.text(left, "base_url", settings.endpoint.base_url, "A model on this machine")
    form.text(right, "model", settings.endpoint.model, "Chosen for you" if state.options.use_model else "None")
    left, middle, right = tab.columns([2, 1, 1])
    key = left.text_input("Key", key=f"{form.key}-key", type="password", placeholder="Never stored", autocomplete="off")
    form.number(middle, "max_iterations", state.options.max_iterations)
    form.number(right, "max_tokens", state.options.max_tokens)
    if not state.options.use_model:
        tab.caption("This run uses no model, so a hint counts only if you name one.")
    return key.strip()


def _other_models(form: Form, tab: DeltaGenerator, settings: Settings) -> None:
    strong, (left, right) = settings.strong_endpoint, tab.columns(2)
    form.text(left, "strong_model", strong.model if strong else None, "None")
    elsewhere = strong.base_url if strong and strong.base_url != settings.endpoint.base_url else None
    form.text(right, "strong_base_url", elsewhere, "The same")
    form.text(left, "tester_model", settings.role_models.get("tester"), "The same")
    form.select(left, "reasoning_effort", _EFFORTS, settings.reasoning_effort, "The model's own")
    form.number(right, "request_timeout", settings.request_timeout)


def _sandbox(form: Form, tab: DeltaGenerator, settings: Settings) -> None:
    for name in ("allow_network", "allow_build", "allow_sources"):
        form.permission(tab, name, getattr(settings, name))
    left, right = tab.columns(2)
    form.number(left, "timeout", settings.timeout)
    form.number(right, "memory_mb", settings.memory_mb)
    form.number(left, "max_processes", settings.max_processes)
    form.number(right, "max_file_mb", settings.max_file_mb)
    form.text(left, "python", settings.python, "Such as 3.11")
    form.text(right, "pass_env", None, "Their names")


def _request(form: Form, tab: DeltaGenerator, state: RunState) -> None:
    left, right = tab.columns(2)
    form.lines(left, "expect_files", _MORE)
    form.lines(right, "expect_output", _MORE)
    form.text(tab, "command", state.options.command, state.command or "Its entry point")
    form.lines(tab, "inputs", "The paths of more of them, one on each line")
    form.select(tab, "require", GRADES, state.spec.required)
    if state.job.takes_a_bug:
        form.lines(tab, "bug", "What you did and what happened")
    if state.spec.may_compare_drafts:
        form.number(tab, "candidates", state.options.candidates)
    if state.job.only_repairs:
        form.permission(tab, "migrate_tests", state.options.migrate_tests)


def _expected_files(text: str) -> list[str]:
    try:
        return [inside_project(PurePosixPath(unquoted(line)).as_posix()) for line in lines_of(text)]
    except ValueError as error:
        raise InputError(f"The expected file {error}.") from error


def _remembered(key: str, url: str) -> str:
    """Keeps the key in the server's environment, which its runs inherit, and gives the variable's name.

    Each endpoint has a variable of its own, so a key never reaches another.
    """
    if not (key.isascii() and key.isprintable()):
        raise InputError("The key holds a character that no key has; paste it again.")
    variable = f"SAGE_{digest_of(checked_url(url).encode())[:12].upper()}_API_KEY"
    os.environ[variable] = key
    return variable
