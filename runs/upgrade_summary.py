"""An upgrade in Markdown, to serve as the description of a pull request."""

from collections.abc import Iterator

from ..dependencies.locks.reading import read_lock
from ..dependencies.manifests.declarations import spell
from ..diagnosis.failures import UNMET, where
from ..sandbox.interpreter import minor_of
from ..state.account import HEADINGS, account_of
from ..state.attempt import Attempt
from ..state.project import Environment
from ..state.requirements import name_of, names_of, parse_requirement
from ..state.run import RunState
from ..state.text import counted, some_of
from ..state.upgrade import Hold
from ..upgrading.outcome import holding_bounds
from ..workspace.files import Bodies, ProjectFiles
from ..workspace.handover import run_line
from .markdown import code, prose, statements
from .timeline import author_of
from .wording import confirmed_by, smoke_claims


def summary_of(state: RunState, bodies: Bodies) -> str:
    """Empty unless it is an upgrade that passed."""
    if (
        state.upgrade is None
        or state.delivery is None
        or not state.delivery.verified
        or state.stop_reason == "in_doubt"
    ):
        return ""
    original, attempt = state.attempt(1), state.attempt(state.delivery.attempt)
    requirements = state.upgrade.requirements or attempt.project.requirements
    moved = _moved(original.environment, attempt.environment, requirements)
    delivered = ProjectFiles(attempt.project, bodies).with_text(state.delivery.lock)
    sections = {
        "Moved": list(_table(moved, original, attempt, requirements)) if moved else [],
        "Added and dropped": list(_added_and_dropped(original, attempt)),
        "Also in the lock, and not run": list(_only_in_the_lock(original, attempt, delivered)),
        "Held back": list(_held_back(state, attempt)),
        "Migrations": list(_migrations(state, attempt, bodies)),
        "Checked": list(_checked(state, attempt)),
        "Left open": statements(account_of(state)).splitlines(),
        "Before you merge": [f"- {prose(warning)}" for warning in state.warnings],
    }
    title = title_of(original.environment, attempt.environment, requirements)
    parts = [f"## {title if attempt.number > 1 else 'Nothing to upgrade'}"]
    parts += [f"### {heading}\n\n" + "\n".join(lines) for heading, lines in sections.items() if lines]
    return "\n\n".join(parts) + "\n"


def _versions(environment: Environment) -> dict[str, str]:
    return {"Python": minor_of(environment.python)} | environment.versions


def _moved(before: Environment, after: Environment, requirements: list[str]) -> list[str]:
    """Python first, then what the project lists."""
    then, now, listed = _versions(before), _versions(after), names_of(requirements)
    moved = [name for name in now if name in then and then[name] != now[name]]
    return sorted(moved, key=lambda name: (name != "Python", name not in listed, name))


def title_of(before: Environment, after: Environment, requirements: list[str]) -> str:
    moved = _moved(before, after, requirements)
    now, listed = _versions(after), {"Python", *names_of(requirements)}
    main = [name for name in moved if name in listed] or moved
    if len(main) > 3 and "Python" not in main:
        return f"Upgrade {counted(len(moved), 'package')}"
    named = ", ".join(f"{name} {now[name]}" for name in main[:3])
    return f"Upgrade to {named or 'Python ' + now['Python']}"


def moves_of(before: Environment, after: Environment, requirements: list[str]) -> list[str]:
    """A sentence, if anything moved."""
    then, now = _versions(before), _versions(after)
    moves = [f"{name} {then[name]} to {now[name]}" for name in _moved(before, after, requirements)]
    return [f"It moves {some_of(moves, 20)}."] if moves else []


def _table(moved: list[str], original: Attempt, attempt: Attempt, requirements: list[str]) -> Iterator[str]:
    then, now = _versions(original.environment), _versions(attempt.environment)
    listed = {name_of(text): code(spell(parse_requirement(text))).replace("|", r"\|") for text in requirements}
    yield "| Package | From | To | Requirement |"
    yield "|---|---|---|---|"
    for name in moved:
        requirement = "" if name == "Python" else listed.get(name, "indirect")
        yield f"| {name} | {then[name]} | {now[name]} | {requirement} |"


def _added_and_dropped(original: Attempt, attempt: Attempt) -> Iterator[str]:
    then, now = original.environment.versions, attempt.environment.versions
    if added := [f"{name} {now[name]}" for name in sorted(now.keys() - then.keys())]:
        yield f"- Now installed too: {', '.join(added)}."
    if dropped := sorted(then.keys() - now.keys()):
        yield f"- No longer installed: {', '.join(dropped)}."


def _only_in_the_lock(original: Attempt, attempt: Attempt, delivered: ProjectFiles) -> Iterator[str]:
    """What its tool chose for other Pythons, platforms or groups."""
    before, after = (read_lock(files) for files in (delivered.of(original.project), delivered))
    if not (before and after):
        return
    ran, old = attempt.environment.versions, {package.name: package.version for package in before.packages}
    known = {(package.name, package.version) for package in before.packages} | ran.items()
    new = sorted({(package.name, package.version) for package in after.packages if not package.is_folder} - known)
    moves = [f"{name} {f'{old[name]} to ' if name in old else ''}{version}" for name, version in new if name not in ran]
    if moves:
        yield f"- For other groups or platforms, as the new releases require: {', '.join(moves)}."
    if others := [f"{name} {version}" for name, version in new if name in ran]:
        yield f"- For other Pythons: {', '.join(others)}."


def _held_back(state: RunState, attempt: Attempt) -> Iterator[str]:
    assert state.upgrade is not None
    then, now, reasons = state.attempt(1).environment.versions, attempt.environment.versions, {}
    for name, obstacle in state.upgrade.obstacles.items():
        reasons[name] = prose(obstacle)
    for name in map(name_of, holding_bounds(attempt, state.upgrade)):
        reasons[name] = _reason(state.upgrade.targets[name], state.upgrade.holds.get(name))
    held: dict[str, list[str]] = {}
    for name in sorted(reasons.keys() & now.keys()):
        place = "stays at" if then.get(name, now[name]) == now[name] else "moves only to"
        held.setdefault(reasons[name], []).append(f"**{name}** {place} {now[name]}")
    for reason, packages in held.items():
        yield f"- {', '.join(packages)}. {reason}"


def _reason(target: str, hold: Hold | None) -> str:
    if hold is None:
        return f"It was held with the others, and {target} could not be tried by itself."
    release = f"With {target} (which needs {', '.join(hold.needs)})" if hold.needs else f"With {target}"
    if hold.failure is None:
        return f"{release} a last trial passed, so it may be free to move."
    if hold.changed_output and hold.failure.kind == "unmet":
        return f"{release} the output changes: the original {code(hold.changed_output)}."
    tests = ", ".join(map(code, hold.failed_tests[:3])) + (" and more" if hold.failed_tests[3:] else "")
    place = f" at {code(where(hold.failure))}" if hold.failure.frames else ""
    fault = hold.failure.summary.removeprefix(UNMET)
    fault = fault.partition("; ")[2] or fault if hold.failure.kind == "tests" else fault  # without their tally
    verb = "it no longer" if hold.failure.kind == "unmet" else f"it fails{' ' if tests else ''}{tests}:"
    sentences = [f"{release} {verb} {prose(fault) if hold.failure.kind == 'unmet' else code(fault)}{place}."]
    if hold.changed_output:
        sentences.append(f"The output changes too: the original {code(hold.changed_output)}.")
    if hold.changed_by_migration:
        sentences.append(f"A migration ran, but with other output: the original {code(hold.changed_by_migration)}.")
    elif hold.was_migrated:
        sentences.append("A migration was tried, and was not enough.")
    else:
        sentences.append("No migration was found.")
    return " ".join(sentences)


def _migrations(state: RunState, attempt: Attempt, bodies: Bodies) -> Iterator[str]:
    steps = [step for step in state.history.repairs(attempt)[1:] if step.repair and not step.repair.is_pin]
    for step in steps:
        assert step.repair is not None
        base = state.attempt(step.repair.base)
        paths = ProjectFiles(step.project, bodies).changed_from(ProjectFiles(base.project, bodies))
        places = ", ".join(map(code, paths)) or "The lock"
        yield f"- {places}: {code(step.repair.result.root_cause)} (by {prose(author_of(step.repair))})"
        mended = len(attempt.passing & (step.passing - base.passing))
        if mended:
            yield f"  - Confirmed: {counted(mended, 'test')} passed again with it."
        elif any(check.criterion.kind == "reference" for check in attempt.checks):
            yield "  - Confirmed: the output is the same as before."
        else:
            yield "  - Confirmed only by a run that no longer fails."


def _what_ran(state: RunState, attempt: Attempt) -> str:
    if attempt.use and state.spec.adds_tests:
        return "The project, and then its tests,"
    is_one_line = state.command or (attempt.project.entry_point and not attempt.use)
    return code(run_line(attempt.project.entry_point, state.command)) if is_one_line else "The project"


def _checked(state: RunState, attempt: Attempt) -> Iterator[str]:
    setting = f"in a clean environment on Python {attempt.environment.python}, and on no other"
    yield f"**{HEADINGS[state.assurance]}.** {_what_ran(state, attempt)} ran {setting}."
    yield ""
    met = [check.criterion for check in attempt.checks if check.criterion.kind == "reference"]
    for claim in (*smoke_claims(attempt), *confirmed_by(attempt)):
        if claim not in map(str, met):
            yield f"- It {prose(claim)}."
    if state.network_runs:
        yield f"- It ran {counted(state.network_runs, 'time')} with the network."
    if attempt.number == 1:
        return
    reference = state.references[0]
    if attempt.tests and reference.passing:
        yield "- Every test that passed before still passes."
    if met and reference.stdout:
        verb = "prints" if attempt.use is None or attempt.use.results is None else "shows its user"
        yield f"- It {verb} the same as before, apart from words that differ in every run and releases' numbers."
    if met and reference.written:
        yield f"- What it writes in {', '.join(map(code, list(reference.written)[:20]))} was compared with before."
    if uncompared := [path for path in reference.written_paths if path not in reference.written]:
        yield f"- It still writes {', '.join(map(code, uncompared[:20]))}, whose content was not compared."
    if not met:
        yield "- Its output was not compared."
