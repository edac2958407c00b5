"""Running a change on a copy of the owner's data, beside the project as it came. The copy is never stored."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..kinds.catalogue import kind_of
from ..kinds.launching import with_remark
from ..kinds.start import start_arguments
from ..state.attempt import Attempt
from ..state.check import Check, Criterion
from ..state.execution import Execution
from ..state.project import digest_of
from ..state.text import counted, shorten, some_of, without_secrets
from ..workspace.files import ProjectFiles
from ..workspace.stored_data import DATABASE_SUFFIXES, POSTGRES_DUMP, Column, Values, data_files, values_in
from .examples import run_lines
from .monitor import Monitor

_MOST_MB = 50
_SHORTEST_TELLING_VALUE = 4
_STARTING = "starting it"
_MIGRATIONS = {"alembic.ini": "alembic upgrade head", "migrations/alembic.ini": "flask db upgrade"}
_TABLES_OF_MIGRATION_TOOLS = ("alembic_version", "django_migrations", "schema_version", "schema_migrations")

Lines = tuple[str, ...]
"""One use of the project: shell lines or, with none, its smoke check."""


@dataclass(frozen=True)
class Seen:
    errors: dict[str, str]
    """By what was tried. Empty for what worked."""
    printed: str
    data: dict[str, bytes]
    """As the use left it."""
    values: Values


@dataclass(frozen=True)
class Version:
    """The project before the change, or after it."""

    attempt: Attempt
    files: ProjectFiles
    monitor: Monitor
    names: Sequence[str]
    """Of the data files."""
    _seen: dict[tuple[Lines, Lines], Seen] = field(default_factory=dict)

    def used(self, lines: Lines, data: Mapping[str, bytes]) -> Seen:
        key = (lines, tuple(data))
        if key not in self._seen:
            self._seen[key] = self._use(lines, data)
        return self._seen[key]

    def _use(self, lines: Lines, data: Mapping[str, bytes]) -> Seen:
        bodies: dict[str, bytes] = {}

        def keep(body: bytes) -> str:
            return digest_of(bodies.setdefault(digest_of(body), body))

        preparation = next((command for path, command in _MIGRATIONS.items() if path in self.files), "")
        monitor = replace(
            self.monitor,
            executor=replace(self.monitor.executor, keep=keep),
            spec=self.monitor.spec.program_only(),
            data={**dict.fromkeys(self.names), **data},
            preparation=preparation,
        )
        if not lines:
            ran = monitor.execute(self.files, self.attempt.environment, "off")
            errors, printed = _errors_of(ran), ran.results
        elif session := run_lines(lines, self.attempt, self.files, monitor):
            ran, printed = session.execution, session.execution.stdout
            errors = {f"`{one.command}`": "" if one.exit_code == 0 else _end_of(one.output) for one in session.examples}
        else:
            return Seen({}, "", dict(data), values_in(data))
        after = {path: body for path, body in data.items() if path not in ran.removed}
        for path, file in ran.written.items():
            if path in self.names or path.removesuffix("-wal").endswith(DATABASE_SUFFIXES):
                after[path] = bodies[file.digest]
        return Seen(errors, printed, after, values_in(after))


def _errors_of(ran: Execution) -> dict[str, str]:
    statuses = ran.use.statuses if ran.use else {}
    cause = ran.crash.in_full if ran.crash else ""
    errors = {f"GET {path}": f"status {status} {cause}" if status >= 400 else "" for path, status in statuses.items()}
    return errors | {_STARTING: cause or ran.limit or _end_of(ran.stdout + ran.stderr) if ran.exit_code else ""}


def _blanks(seen: Seen) -> int:
    return len(re.findall(r"\b(?:None|null|nan|NaN)\b", seen.printed))


def _end_of(output: str) -> str:
    return " ".join(output.split())[-300:] or "it failed, and said nothing"


@dataclass(frozen=True)
class Comparison:
    old: Version
    new: Version
    data: Mapping[str, bytes]
    values: Values

    def faults(self, lines: Lines) -> Iterator[str]:
        """What worked on the data and now fails. What fails alike with no data is for the tests to judge."""
        old, new, fresh = self.old.used(lines, self.data), self.new.used(lines, self.data), self.new.used(lines, {})
        for what, error in new.errors.items():
            if error and old.errors.get(what) == "" and error != fresh.errors.get(what):
                yield f"{what} worked before, and now fails: {self._without_records(error)}"
        lacking = [column for column in fresh.values if column[1] and column[0] in self.data]
        if lacking := [column for column in lacking if column not in new.values]:
            was_lacking = self.old.used(lines, {}).values.keys() - old.values.keys()
            if names := [f"{table}.{name}" for path, table, name in lacking if (path, table, name) not in was_lacking]:
                yield f"a new database gets {some_of(names, 5)}, and the existing one does not: migrate it on starting"
        if self.shown(lines, self.old) and not self.shown(lines, self.new):
            yield f"{', '.join(list(old.errors)[:3])} showed its records before, and now shows none"
        elif self.hides_values(lines) and _blanks(new) > max(_blanks(old), _blanks(fresh)):
            yield f"{', '.join(list(old.errors)[:3])} now shows None or NaN where it showed stored values"

    def hides_values(self, lines: Lines) -> bool:
        """Or gives them another form, which only the request can tell apart."""
        printed = self.new.used(lines, self.data).printed
        return any(value not in printed for value in self.shown(lines, self.old))

    def shown(self, lines: Lines, version: Version) -> list[str]:
        """The stored values that it shows more often than when it starts with no data."""
        printed = version.used(lines, self.data).printed
        shown = (value for value in self._telling_values if value in printed)
        return [value for value in shown if printed.count(value) > version.used(lines, {}).printed.count(value)]

    def losses(self, lines: Lines) -> Iterator[tuple[Column, int]]:
        """A value that the old version kept must stay in its column, or move to a new one."""
        old, new = self.old.used(lines, self.data).values, self.new.used(lines, self.data).values
        added = sum((values for column, values in new.items() if column not in self.values), Counter[str]())
        # A short value may be in a new column by chance, as its default.
        telling = Counter({value: count for value, count in added.items() if len(value) >= _SHORTEST_TELLING_VALUE})
        for column, before in self.values.items():
            lost = (before & old.get(column, Counter())) - (new[column] + telling if column in new else added)
            if lost and column[1] not in _TABLES_OF_MIGRATION_TOOLS:
                others = {path: body for path, body in self.data.items() if path.removesuffix("-wal") != column[0]}
                if lost := lost - self.old.used(lines, others).values.get(column, Counter()):  # that is only output
                    yield column, lost.total()

    @property
    def _telling_values(self) -> Iterator[str]:
        ends = (value for values in self.values.values() for value in [*list(values)[:100], *list(values)[-100:]])
        return (value for value in ends if len(value) >= _SHORTEST_TELLING_VALUE)

    def _without_records(self, error: str) -> str:
        quoted = (value for values in self.values.values() for value in values if value in error)
        return shorten(" ".join(without_secrets(error, quoted).split()), 400)


def on_existing_data(attempt: Attempt, files: ProjectFiles, monitor: Monitor) -> Attempt:
    spec, baseline = monitor.spec, monitor.earlier[0]
    original = files.of(baseline.project)
    if not start_arguments(original, spec.command) or baseline.environment.error:
        return attempt
    places = data_files(original, spec, monitor.executor.settings.source_dir)
    if kind_of(spec).delivers_output:  # its own run has read the files that SAGE took
        written = {*attempt.written, *baseline.written, *(attempt.execution.removed if attempt.execution else ())}
        places = {path: place for path, place in places.items() if place or path in written or path.endswith("-wal")}
    has_postgres = any(setting.is_postgres for setting in spec.earlier_manual.settings)
    if not places and not has_postgres:
        return attempt
    label = some_of([*(path for path in places if not path.endswith("-wal")), *[POSTGRES_DUMP] * has_postgres], 5)
    size = sum(place.stat().st_size if place else original.stored[path].size for path, place in places.items())
    if size > _MOST_MB << 20 or attempt.live:
        reason = "it would use the network" if attempt.live else f"that is over {_MOST_MB} MB"
        return _with_gap(attempt, f"It was not run on a copy of {label}, as {reason}.")
    data = {path: place.read_bytes() if place else original[path] for path, place in places.items()}
    names = [*data, *(f"{path}-wal" for path in data), *[POSTGRES_DUMP] * has_postgres]
    old, new = Version(baseline, original, monitor, names), Version(attempt, files, monitor, names)
    examples = tuple(kind_of(spec).fit(spec.earlier_manual.examples))
    if has_postgres:
        data[POSTGRES_DUMP] = replace(old, _seen={}).used(examples, data).data.get(POSTGRES_DUMP, b"")
        gap = "Your own PostgreSQL database was not copied: the change ran on one that the old README's examples made."
        attempt = _with_gap(attempt, gap)
    commands = [(line,) for line in kind_of(spec).read_commands(original, baseline.use)]
    uses = list(dict.fromkeys([(), *commands, examples]))
    return _with_findings(attempt, Comparison(old, new, data, values_in(data)), uses, label)


def _with_findings(attempt: Attempt, comparison: Comparison, uses: Sequence[Lines], label: str) -> Attempt:
    """Each may be disputed, since a request can ask for records to go."""

    def check(subject: str, fault: str) -> Check:
        criterion = Criterion(kind="data", subject=subject, source="smoke", disputable=True)
        return Check(criterion=criterion, met=not fault, detail=fault)

    faults = list(dict.fromkeys(fault for lines in uses for fault in comparison.faults(lines)))
    checks = [check(f"works on a copy of {label}", "; ".join(faults[:3]))]
    for (path, table, name), count in {key: n for lines in uses for key, n in comparison.losses(lines)}.items():
        column = ".".join(filter(None, [table, name])) or "the values"
        checks.append(check(f"keeps {column} in {path}", f"{counted(count, 'stored value')} lost or changed"))
    if len(checks) == 1:
        checks.append(check(f"keeps every record in {label}", ""))
    if any(comparison.values.values()) and not any(comparison.shown(lines, comparison.old) for lines in uses):
        gap = f"Reading the records in {label} is unchecked: no command or page showed them, as behind a login."
        attempt = _with_gap(attempt, gap)
    if not faults and (hiding := next(filter(comparison.hides_values, uses), None)) is not None:
        use = f"`{'; '.join(hiding)}`" if hiding else "its own run"
        gap = f"Some values in {label} are no longer shown as they were by {use}. See that this is meant."
        attempt = _with_gap(attempt, gap)
    return attempt.model_copy(update={"checks": [*attempt.checks, *checks[:10]]})


def _with_gap(attempt: Attempt, text: str) -> Attempt:
    assert attempt.execution is not None
    return attempt.model_copy(update={"execution": with_remark(attempt.execution, "gap", text)})
