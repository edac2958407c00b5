"""What a generated project needs beside its source, to be run without SAGE and checked again with it."""

import shlex
from collections.abc import Collection
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from ..state.attempt import Attempt, Criterion
from ..state.errors import InputError
from ..state.paths import RelativePath
from ..state.run import Delivery
from ..state.spec import Spec
from ..state.text import decode, shorten, visible
from .files import Bodies, ProjectFiles

RECORD_NAME = ".sage.json"


class Record(BaseModel):
    """How a delivered project runs and what it must do, for `sage check`, `fix` and `change`."""

    # A misspelt field would otherwise drop its expectation in silence.
    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    goal: str = ""
    entry_point: str = ""
    command: str = ""
    expect_files: list[RelativePath] = []
    expect_output: list[str] = []
    inputs: list[RelativePath] = []

    def expecting(self, criteria: list[Criterion]) -> "Record":
        binding = [criterion for criterion in criteria if criterion.binding]
        files = [criterion.subject for criterion in binding if criterion.kind == "file"]
        output = [criterion.subject for criterion in binding if criterion.kind == "output"]
        return self.model_copy(update={"expect_files": files, "expect_output": output})

    def dumps(self) -> str:
        return self.model_dump_json(indent=2) + "\n"


def read_record(body: bytes | None) -> Record:
    try:
        return Record.model_validate_json(decode(body)) if body is not None else Record()
    except ValidationError as error:
        first = error.errors()[0]
        fault = ": ".join([*map(str, first["loc"][:1]), first["msg"]])
        raise InputError(f"{RECORD_NAME} is damaged ({fault}); correct or delete it.") from error


def run_line(entry_point: str, command: str) -> str:
    return command or shlex.join(["python", entry_point])


def handed_over(attempt: Attempt, delivery: Delivery, spec: Spec, bodies: Bodies) -> ProjectFiles:
    """The attempt's files and output, with those that SAGE adds."""
    files = ProjectFiles(attempt.project, bodies, delivery.outputs)
    extras = {}
    if spec.generated:
        inputs = sorted(spec.protected)
        record = Record(goal=spec.goal, entry_point=attempt.project.entry_point, command=spec.command, inputs=inputs)
        extras = _companions(record.expecting(delivery.criteria), attempt, files)
    elif spec.changes_behaviour and RECORD_NAME in files and spec.options.command is None:
        extras = {RECORD_NAME: read_record(files[RECORD_NAME]).expecting(delivery.criteria).dumps()}
    project = attempt.project.model_copy(update={"files": attempt.project.files | extras})
    return ProjectFiles(project, bodies, delivery.outputs)


def _companions(record: Record, attempt: Attempt, taken: Collection[str]) -> dict[str, str]:
    """A name that an input or an output already has is left to it."""
    lowered = {name.lower().split("/")[0] for name in taken}
    requirements = "requirements.sage.txt" if "requirements.txt" in lowered else "requirements.txt"
    readme = "README.sage.md" if "readme.md" in lowered else "README.md"
    environment = attempt.environment
    pins = attempt.project.requirements if environment.error else environment.pins
    texts = {
        requirements: "".join(f"{pin}\n" for pin in pins),
        readme: _readme(record, attempt, requirements),
        RECORD_NAME: record.dumps(),
    }
    return {name: text for name, text in texts.items() if name not in taken}


def _readme(record: Record, attempt: Attempt, requirements: str) -> str:
    python = ".".join(attempt.environment.python.split(".")[:2])
    verdict = (
        f"SAGE ran these files on Python {python}, in a clean environment, and they passed its checks."
        if attempt.passed
        else "**Not verified.** This is the best attempt that SAGE made, and it did not pass its checks."
    )
    steps = ["python3 -m venv .venv && . .venv/bin/activate", f"pip install -r {requirements}"]
    steps.append(run_line(record.entry_point, record.command))
    # Indented blocks keep the goal as text, whatever markup it holds.
    parts = ["# Goal", _indented(shorten(record.goal, 1500)), verdict, "## Run it", _indented("\n".join(steps))]
    return "\n\n".join(parts) + "\n"


def _indented(text: str) -> str:
    return "\n".join(f"    {line}".rstrip() for line in visible(text).split("\n"))
