"""Describes CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace

from ...state.text import counted, with_lf
from .cells import Row, column_kind, kind
from .excerpts import LIMIT, Text, count_lines, literal
from .layout import Table, column, filled, find_table, reach
from .tables import describe_table

_SPACES = r"\s+"
# In a tie the comma loses, because it also occurs inside numbers and sentences.
_SEPARATORS = ("\t", ";", "|", ",")
_HEAD, _TAIL, _SNIFFED = 1_000_000, 50_000, 100_000
_QUOTED = re.compile(r'(?<![^\n\t;|, ])"[^"]*(?:""[^"]*)*"')


def describe_delimited(name: str, text: Text, *, surely_a_table: bool) -> str | None:
    """None if the text is not a table."""
    sample, lines_left_out = _sample(text.content)
    declared = re.match(r'"?sep=(.)"?[,;\t]*\n', sample, re.IGNORECASE)
    if declared:
        sample = sample[declared.end() - 1 :]
    separator = declared[1] if declared else _separator(sample[:_SNIFFED])
    if separator is None and not surely_a_table:
        return None
    separator = separator or next((mark for mark in ",;\t|" if mark not in _QUOTED.sub("", sample)), "\x1f")
    rows = _parse(sample, separator)
    if not any(map(filled, rows)):
        return None
    table = find_table(rows)
    if not (surely_a_table or declared or _is_convincing(table, separator)):
        return None
    size = counted(len(table.records), "row")
    if lines_left_out:
        size = f"about {len(table.records) + round(lines_left_out * len(rows) / count_lines(sample))} rows"
    options, notes = _parser_advice(text, sample, separator, table)
    if "engine" in options:
        # This parser counts lines where the default one counts records, and a quoted title can span several.
        breaks = sum(cell.count("\n") for row in rows[: table.skipped] for cell in row)
        table = replace(table, skipped=table.skipped + breaks)
    return describe_table(
        table, f"Table, {size}. Read it with pandas.read_csv({literal(name, 200)}", options, notes, LIMIT
    )


def _sample(content: str) -> tuple[str, int]:
    """Whole records from both ends of a large file, and the number of lines between them."""
    if len(content) <= 2 * _HEAD:
        return with_lf(content), 0
    head, tail = with_lf(content[:_HEAD]), with_lf(content[-_TAIL:])
    head_lines = _balanced(head.split("\n")[:-1] or [head])
    tail_lines = _balanced(tail.split("\n")[:0:-1])[::-1]
    sample = "\n".join(head_lines + tail_lines)
    return sample, count_lines(content) - count_lines(sample)


def _balanced(lines: list[str]) -> list[str]:
    """Without the last lines if they stop inside a quoted cell."""
    quotes = sum(line.count('"') for line in lines)
    for end in range(len(lines), len(lines) // 2, -1):
        if quotes % 2 == 0:
            return lines[:end]
        quotes -= lines[end - 1].count('"')
    return lines


def _quoting(sample: str, separator: str) -> dict[str, str]:
    """Options for the ways of quoting that are not the default."""
    options, mark = {}, re.escape(separator)
    if re.search(rf'{mark} +"', _QUOTED.sub('""', sample)):
        options["skipinitialspace"] = "True"
    if re.search(rf'\\"[^"\n{mark}]', sample):
        options["escapechar"] = literal("\\")
    if re.search(rf"(?m)(?:^|{mark})'[^'\n]*'(?:{mark}|$)", sample) and not _QUOTED.search(sample):
        options["quotechar"] = literal("'")
    return options


def _parse(sample: str, separator: str) -> list[Row]:
    if separator == _SPACES:
        return [[cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)] for line in sample.splitlines()]
    csv.field_size_limit(max(csv.field_size_limit(), len(sample)))
    quoting = _quoting(sample, separator)
    reader = csv.reader(
        io.StringIO(sample),
        delimiter=separator,
        skipinitialspace="skipinitialspace" in quoting,
        escapechar="\\" if "escapechar" in quoting else None,
        quotechar="'" if "quotechar" in quoting else '"',
    )
    return list(reader)


def _separator(sample: str) -> str | None:
    """None for a single column."""
    parsed = {
        mark: [row for row in _parse(sample, mark)[:300] if filled(row)] for mark in _SEPARATORS if mark in sample
    }
    scores = {mark: _regularity(rows) for mark, rows in parsed.items()}
    if "," in parsed and _commas_are_inside_values(parsed[","]):
        del scores[","]
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    rows = [row for row in _parse(sample, _SPACES)[:300] if row and not row[0].startswith("#")]
    is_grid = len(rows) > 1 and len({len(row) for row in rows}) == 1 and len(rows[0]) > 1
    return _SPACES if is_grid and any(kind(cell) == "number" for cell in rows[-1]) else None


def _regularity(rows: list[Row]) -> float:
    """The share of rows that split alike. Zero if the split rows are stray ones."""
    rows = [row for row in rows if len(row) > 1 or not row[0].startswith("#")]
    split = [index for index, row in enumerate(rows) if len(row) > 1]
    if not split or 2 * len(split) < len(rows) - split[0] or (len(split) == 1 and split[0] > 0):
        return 0
    alike = Counter(len(rows[index]) for index in split).most_common(1)[0][1]
    cut_quotes = sum(any(cell.count('"') % 2 for cell in rows[index]) for index in split)
    return (alike + len(split) - cut_quotes / 2) / len(rows)


def _commas_are_inside_values(rows: list[Row]) -> bool:
    """A lone heading above values such as 1,5 or Smith, John."""
    if len(rows) < 2 or len(rows[0]) > 1:
        return False
    if all(len(row) <= 2 and re.fullmatch(r"-?[\d.]+(?:,\d+)?", ",".join(row)) for row in rows[1:]):
        return True
    return all(cell[:1] == " " and kind(cell) == "text" for row in rows[1:] for cell in row[1:])


def _is_convincing(table: Table, separator: str) -> bool:
    """Prose and logs have commas too."""
    rows = table.records[:200]
    width = len(table.header or rows[0])
    if not rows or table.skipped > 10 + len(rows) or sum(len(row) == width for row in rows) < 0.9 * len(rows):
        return False
    typed = sum(column_kind(column(rows, index)) in ("number", "date") for index in range(width))
    if separator == _SPACES:
        return typed == width or (typed > 0 and table.header is not None)
    is_terse = all(len(cell.split()) <= 3 and cell[:1] != " " for cell in table.header or rows[0])
    return (typed > 0 and (table.header is not None or separator != ",")) or is_terse


def _parser_advice(text: Text, sample: str, separator: str, table: Table) -> tuple[dict[str, str], list[str]]:
    options = {"encoding": literal(text.codec), "sep": literal(separator)}
    if separator != _SPACES:
        options |= _quoting(sample, separator)
    # The default parser refuses skipfooter, cuts cells at a NUL, and loses its place in lines that end in a lone CR.
    if table.footer or "\0" in sample or re.search(r"\r[^\n]", text.content[:_HEAD]):
        options["engine"] = '"python"'
    records, notes = table.records, []
    width = len(table.header or records[0])
    longer = [row for row in records if len(row) > width]
    if longer and all(reach(row) <= width for row in longer):
        options |= {"usecols": f"range({width})", "index_col": "False"}
    elif table.header and longer and all(len(row) == width + 1 for row in records):
        notes.append("Each row has one more cell than the header: pandas makes the first the index.")
    elif longer:
        notes.append(
            f"Too many cells in {counted(len(longer), 'row')}, such as {literal(separator.join(longer[0]), 60)}"
        )
    if any(not row[1:] and row[0].startswith("#") for row in records) and width > 1:
        notes.append("Lines that start with # are comments among the rows.")
    return options, notes
