"""Records as files: JSON that reads back, and CSV for spreadsheets."""

import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from ..reading import read_file
from ..state.errors import InputError
from ..state.text import decode, visible
from .records import RECORDS_FORMAT, Records, TaskLabel, Trial

# A spreadsheet would run the first kind as a formula, and turn a run id of the second kind into another number.
_NOT_READ_AS_TEXT = re.compile(r"[=+\-@＝＋－＠].*|0\d+|\d+[eE]\d+")  # noqa: RUF001


def records_json(records: Records) -> str:
    """One trial on each line, in a fixed order, so that a diff shows what changed."""
    ordered = sorted(records.trials, key=lambda trial: trial.identity)
    trials = ",".join(f"\n    {json.dumps(trial.model_dump())}" for trial in ordered)
    setup = json.dumps(records.setup.model_dump())
    return f'{{\n  "format": {records.format},\n  "setup": {setup},\n  "trials": [{trials}\n  ]\n}}\n'


def trials_csv(records: Records) -> str:
    labels = {task.name: task for task in records.setup.tasks}
    written = io.StringIO()
    writer = csv.writer(written, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(["benchmark", "model", "tier", "kind", *Trial.model_fields])
    for trial in sorted(records.trials, key=lambda trial: trial.identity):
        label = labels.get(trial.task) or TaskLabel(name=trial.task)
        row = [records.setup.name, records.setup.model, label.tier, label.kind, *trial.model_dump().values()]
        writer.writerow(map(_as_cell, row))
    return written.getvalue()


def _as_cell(value: object) -> object:
    if isinstance(value, list):
        return _as_text("; ".join(value))
    return _as_text(value) if isinstance(value, str) else value


def _as_text(cell: str) -> str:
    line = " ".join(visible(cell).split())
    return f"'{line}" if _NOT_READ_AS_TEXT.fullmatch(line) else line


def read_records(path: Path) -> Records:
    document = _read_json(path)
    if not isinstance(document, dict) or "setup" not in document or not isinstance(document.get("trials"), list):
        raise InputError(f"{path} holds no benchmark records; `sage bench report --format records` prints them.")
    version = document.get("format", RECORDS_FORMAT)
    if isinstance(version, int) and version > RECORDS_FORMAT:
        raise InputError(f"{path} is in format {version}, and this SAGE reads format {RECORDS_FORMAT}; upgrade SAGE.")
    try:
        records = Records.model_validate(document)
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        raise InputError(f"{path} is damaged at {place.replace('trials ', 'trial ')}: {first['msg']}.") from None
    if fault := next(_faults(records), None):
        raise InputError(f"{path} is damaged: {fault}.")
    return records


def _read_json(path: Path) -> object:
    text = decode(read_file(path))
    if not text.strip():
        raise InputError(f"{path} is empty.")
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}).") from None


def _faults(records: Records) -> Iterator[str]:
    setup = records.setup
    tasks, arms = Counter(task.name for task in setup.tasks), Counter(setup.arms)
    if records.format != RECORDS_FORMAT:
        yield f"there is no format {records.format}"
    for noun, names in (("task", tasks), ("arm", arms)):
        yield from (f"its setup lists the {noun} {name!r} twice" for name, count in names.items() if count > 1)
    seen: dict[tuple[str, int, str], int] = {}
    for number, trial in enumerate(records.trials, 1):
        if trial.task not in tasks:
            yield f"trial {number} is of the task {trial.task!r}, which is not in its setup"
        if trial.arm not in arms:
            yield f"trial {number} is of the arm {trial.arm!r}, which is not in its setup"
        if not 1 <= trial.sample <= setup.samples:
            yield f"trial {number} is sample {trial.sample}, and its setup has samples 1 to {setup.samples}"
        if trial.verified and trial.assurance == "none":
            yield f"trial {number} is verified, and has the assurance 'none'"
        if not math.isfinite(trial.seconds):
            yield f"trial {number} took no finite number of seconds"
        if (first := seen.setdefault(trial.identity, number)) != number:
            yield f"trials {first} and {number} are both sample {trial.sample} of {trial.task!r} under {trial.arm!r}"
