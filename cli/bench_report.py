"""A benchmark's report, on standard output."""

import json
import sys
import textwrap
from pathlib import Path
from typing import Literal

from rich.cells import cell_len
from rich.console import Console
from rich.table import Column, Table

from ..bench import tables
from ..bench.formats import read_records, records_json, trials_csv
from ..bench.ledger import Ledger
from ..bench.records import Records
from ..bench.report import report_of
from ..bench.task import load_tasks
from ..config import Config
from ..state.errors import InputError
from ..state.text import visible
from ..store.store import open_store
from .terminal import console, say, say_lines, text

_GAP = 2


def find_records(source: str | None) -> Records:
    if source and (Path(source).is_file() or "/" in source):
        return read_records(Path(source))
    with open_store(Config.load()) as store:
        return Ledger(store.database).records(source)


def narrowed(records: Records, source: Path) -> Records:
    """To the tasks in a folder or a file, such as those that nothing was tuned on."""
    setup = records.setup
    if setup.suite == "releases":
        raise InputError("--tasks cannot narrow a report on the releases suite.")
    digests = {task.name: task.label.digest for task in load_tasks(setup.suite, source)}
    labels = [label for label in setup.tasks if label.name in digests]
    if not labels:
        raise InputError(f"The benchmark {setup.name} has none of the tasks in {source}.")
    if edited := [label.name for label in labels if label.digest != digests[label.name]]:
        raise InputError(f"The benchmark {setup.name} was run with another version of the task {edited[0]}.")
    trials = [trial for trial in records.trials if trial.task in digests]
    return Records(setup=setup.model_copy(update={"tasks": labels}), trials=trials)


def show_report(records: Records, format: Literal["table", "json", "csv", "records"]) -> None:
    match format:
        case "table":
            _show_tables(console(), records)
        case "json":
            print(json.dumps(report_of(records).model_dump(), indent=2))
        case "csv":
            sys.stdout.write(trials_csv(records))
        case "records":
            sys.stdout.write(records_json(records))


def _show_tables(out: Console, records: Records) -> None:
    report = report_of(records)
    _paragraphs(out, f"Benchmark {report.setup.name}", "bold")
    _paragraphs(out, ", ".join(tables.facts(report)))
    _paragraphs(out, tables.shortfall(report), "yellow")
    if not report.trials:
        return
    figures = [tables.pass_rates(report), *tables.restorations(report, records)]
    figures += [tables.costs(report), *tables.verdicts(report), tables.iterations(report), tables.attempts(report)]
    figures += [*tables.by_group(report), *tables.comparisons(report)]
    for table in tables.verdicts(report) if report.verdicts else figures:
        say(out)
        _paragraphs(out, table.title, "bold")
        _show_cells(out, [table.header, *table.rows])
        _paragraphs(out, table.note, "dim")


def _paragraphs(out: Console, content: str, style: str = "") -> None:
    for paragraph in visible(content).splitlines():
        say_lines(out, textwrap.fill(paragraph, min(out.width, 100), break_on_hyphens=False), style)


def _show_cells(out: Console, rows: list[list[str]]) -> None:
    """Columns that do not fit go on in a further block, which names the rows again."""
    rows = [[" ".join(visible(cell).split()) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) + _GAP for column in zip(*rows, strict=True)]
    blocks = [[0]]
    for index in range(1, len(widths)):
        needed = sum(widths[column] for column in [*blocks[-1], index]) - _GAP
        if len(blocks[-1]) > 1 and needed > out.width:
            blocks.append([0])
        blocks[-1].append(index)
    for block in blocks:
        if block is not blocks[0]:
            say(out)
        columns = (Column(text(rows[0][i]), justify="right" if i else "left", overflow="fold") for i in block)
        table = Table(*columns, box=None, pad_edge=False, header_style="underline")
        for row in rows[1:]:
            table.add_row(*(text(row[index]) for index in block))
        out.print(table, soft_wrap=False)
