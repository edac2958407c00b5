"""Having the tester write acceptance tests. It sees the goal, and for a change the project as it was: never a draft."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from ..judging.layout import folder_for_tests, own_tests, with_updates
from ..kinds.catalogue import KINDS
from ..kinds.fixtures import fixtures_within_reach
from ..kinds.start import start_arguments
from ..llm.caller import Caller, NoUsableReply
from ..llm.code_blocks import parse_files
from ..llm.prompt import Priority, Prompt, Section, fenced
from ..llm.request import ModelRequest
from ..repair.kept_secrets import copies_a_secret
from ..source.syntax import compiles
from ..source.testcases import cases_in, differing_cases, only_cases, without_cases
from ..state.challenge import Mutant
from ..state.paths import is_test_file, is_test_module, plain_path
from ..state.spec import Spec
from ..state.suite import Suite
from ..state.text import storable, with_lf
from ..workspace.files import ProjectFiles
from .briefs import musts, numbered_clauses, task_sections
from .context import project_sections
from .desks import as_it_came
from .updates import proposed_edits, sources_of

USUAL_PATH = "tests/test_acceptance.py"
_STAND_INS = (
    "\nYour tests have no network. Point the program at a stand-in on 127.0.0.1 for each outside service: the fixture "
    "`httpserver` of pytest-httpserver for HTTP, and aiosmtpd's Controller, on a free port, for mail. Check what it "
    "sends, and make the stand-in give each refusal, rate limit and time-out that the goal names."
)
_SETTINGS = '\nEach setting has its example, unless a test gives its own, as in env={"NAME": "value"}; None unsets one.'
_MADE_BY_ANOTHER = (
    "Somebody else makes this change, and updates the existing tests, so give only a new file. Use only names that the "
    "request or the project as it is gives, and skip a clause that needs another. Also test that nearby behaviour, "
    "which the project's own tests leave out, stays as it is."
)
_POSTGRES = "\nEach test gets an empty PostgreSQL database, which its settings name. The fixture `database` is its URL."


def tests_prompt(spec: Spec, original: ProjectFiles) -> Prompt:
    manual = spec.manual
    has_an_address = any(one.is_an_address and not one.is_postgres for one in manual.settings)
    stand_ins = _STAND_INS if spec.facts.network or manual.calls_outside or has_an_address else ""
    stand_ins += _SETTINGS if manual.settings else ""
    postgres = _POSTGRES if any(setting.is_postgres for setting in manual.settings) else ""
    how = Section(KINDS[spec.kind].for_tester + stand_ins + postgres)
    if spec.job.from_scratch:
        assert spec.plan is not None
        paths = ", ".join(spec.files_so_far)
        facts = [
            f"Its files will be: {paths}",
            _how_it_starts([spec.plan.entry_point] if spec.plan.entry_point else []),
        ]
        ask = Section(f"Write {USUAL_PATH}: functions named test_... that assert, and not the program.")
        return Prompt(
            "tester", (*task_sections(spec), numbered_clauses(spec), musts(spec), Section("\n".join(facts)), how, ask)
        )
    planned = " ".join(file.path for file in spec.plan.files) if spec.plan else ""
    sources = project_sections(replace(spec, protected=()), original, f"{spec.goal} {planned}")
    start = Section(_how_it_starts(start_arguments(original, spec.command)))
    if spec.job.change_is_given:
        sources.append(Section(_MADE_BY_ANOTHER))
    return Prompt(
        "change-tester", (*task_sections(spec), numbered_clauses(spec), start, how, _style(original), *sources)
    )


def _style(original: ProjectFiles) -> Section:
    if not (tests := own_tests(original)):
        return Section("")
    folder = _folder([], original)
    beside = [path for path in tests if PurePosixPath(path).parent == PurePosixPath(folder)]
    example = max(beside, key=lambda path: len(original[path]))
    fixtures = ", ".join(sorted(fixtures_within_reach(original, example))) or "none"
    opening = fenced(example, "\n".join(original.text(example).splitlines()[:25]))
    return Section(f"Fixtures of its own: {fixtures}. One of its test files begins: {opening}", Priority.IMPORTANT)


def _how_it_starts(start: list[str]) -> str:
    if not start:
        return "It has no entry point, so import it, and do not use the fixture run."
    return f"Its entry point: {shlex.join(start)}"


def update_prompt(spec: Spec, original: ProjectFiles) -> Prompt:
    """For old tests that the change turned out to break, and that the judge found contradicted."""
    wanted = [test for test in spec.suite.outdated if test not in spec.suite.proposals]
    parts = [*sources_of(wanted, with_updates(original, spec.suite)), f"The request contradicts {', '.join(wanted)}."]
    prompt = Prompt("change-tester", (*task_sections(spec), *map(Section, parts)))
    for ruling in spec.suite.rulings:
        if ruling.check in spec.suite.turned_down and ruling.outcome == "upheld":
            prompt = prompt.plus(f"Your first update of {ruling.check} was turned down: {ruling.reason}")
    return prompt.plus("Give only the updates of those tests, and no new file.")


def second_round_prompt(
    spec: Spec, original: ProjectFiles, untested: Sequence[int], survivors: Sequence[Mutant]
) -> Prompt:
    """It sees the lines that were broken, but takes no expected value from them."""
    kept = spec.kept.suite.files if spec.kept else {}
    first = [
        Section(fenced(path, text), Priority.USEFUL) for path, text in spec.suite.files.items() if path not in kept
    ]
    untested = [number for number in untested if number in spec.own_clauses]
    survivors = [mutant for mutant in survivors if mutant.clause in (None, *spec.own_clauses)]
    lines = ["Those are your first tests, and the program passes them. They miss the following."]
    lines += [f"- No test of clause {number} could have failed." for number in untested]
    for mutant in survivors:
        against = f" against clause {mutant.clause}" if mutant.clause else ""
        lines.append(f"- No test noticed this fault, planted{against} in {mutant.where}:")
        lines.append(
            f"The program has:\n{mutant.find.rstrip()}\nThe fault has:\n{mutant.replace.rstrip() or '(nothing)'}"
        )
    lines.append(
        "Write one more file, which stands alone and repeats no test, with a test for each that fails on the fault. "
        "Take every expected value from the user's words or the assumptions, and never from these lines, since the "
        "program may be wrong too. Skip a fault that those words allow."
    )
    prompt = tests_prompt(spec, original)
    return replace(prompt, sections=(*prompt.sections, *first, Section("\n".join(lines))))


def more_tests(caller: Caller, prompt: Prompt, original: ProjectFiles, spec: Spec) -> dict[str, str]:
    """In files of their own, and without any that the suite has. Raises NoUsableReply."""
    files = {}
    for path, text in written_suite(caller, prompt, original, spec).files.items():
        new = set(cases_in(text)).intersection(*(differing_cases(old, text) for old in spec.suite.files.values()))
        if new:
            files[path] = only_cases(text, new)
    return files


def written_suite(caller: Caller, prompt: Prompt, original: ProjectFiles, spec: Spec) -> Suite:
    """Raises NoUsableReply."""
    asking = request = ModelRequest("tester", prompt, desk=as_it_came(original, spec))
    for _ in range(caller.models.profile("tester").tries_at_tests):
        call = caller.ask(asking)
        try:
            return _suite_from(call.reply, call.cut_off, original, spec)
        except ValueError as error:
            problem = "it was cut off, so write fewer tests" if call.cut_off else str(error)
        asking = caller.again(request, f"Your last reply was unusable: {problem}. Try again.")
    raise NoUsableReply(f"Its reply was unusable: {problem}.")


def _suite_from(reply: str, cut_off: bool, original: ProjectFiles, spec: Spec) -> Suite:
    """In a file that the project has, a changed test is a proposal for the judge, and a new one moves to a new file."""
    proposals: dict[str, str] = {}
    if spec.job.changes_behaviour:
        proposals, reply = proposed_edits(reply, with_updates(original, spec.suite), spec.goal)
    written = parse_files(reply, [USUAL_PATH], cut_off)
    folder = folder_for_tests(original) if spec.job.from_scratch else _folder(written, original)
    folder = spec.suite.folder if spec.suite.files else folder
    taken = [*original, *spec.suite.files, *(file.path for file in (spec.plan.files if spec.plan else ()))]
    files: dict[str, str] = {}
    for name, text in written.items():
        path = name.removeprefix("./")
        if not path.endswith(".py") or PurePosixPath(path).name == "conftest.py":
            continue
        check_compiles(path, text)
        if copies_a_secret(text, original, spec.goal):
            raise ValueError(f"{path} holds a <secret-N>, which a test may not; read that value from the project")
        if path in original and is_test_file(path) and spec.job.changes_behaviour:
            old = cases_in(original.text(path))
            proposals |= {f"{path}::{case}": text for case in differing_cases(original.text(path), text) if case in old}
            text = without_cases(text, old)
        if cases_in(text):
            files[_free_path(folder, _named_as_its_own(path, original), [*taken, *files])] = text
    proposals = {} if spec.job.change_is_given else proposals
    if not files and not proposals:
        raise ValueError("it has no new test function in a fenced block")
    return Suite(files=files, folder=folder, proposals=proposals)


def _folder(wanted: Collection[str], original: ProjectFiles) -> str:
    """The tester's choice if the project has tests there, or else where most of them are."""
    folders = Counter(str(PurePosixPath(path).parent) for path in own_tests(original))
    chosen = [str(PurePosixPath(path).parent) for path in wanted]
    return next(
        (folder for folder in chosen if folder in folders), max(folders, key=folders.__getitem__, default="tests")
    )


def _named_as_its_own(wanted: str, original: ProjectFiles) -> str:
    """A pattern with a place for a number."""
    stem = re.sub(r"\W", "_", PurePosixPath(wanted).stem, flags=re.ASCII)[:60]
    topic = stem.removeprefix("test_").removesuffix("_test")
    prefixed = Counter(PurePosixPath(path).name.startswith("test_") for path in own_tests(original))
    return f"{topic}{{}}_test.py" if prefixed[False] > prefixed[True] else f"test_{topic}{{}}.py"


def check_compiles(path: str, text: str) -> None:
    if not compiles(text.encode()):
        raise ValueError(f"{path} has a syntax error")


def _free_path(folder: str, pattern: str, taken: Collection[str]) -> str:
    """pytest cannot load two files of one name, even from different folders."""
    names = {PurePosixPath(path).name.lower() for path in taken}
    name, number = pattern.format(""), 1
    while name.lower() in names:
        number += 1
        name = pattern.format(f"_{number}")
    return str(PurePosixPath(folder, name))


def edited_suite(suite: Suite, texts: Mapping[str, str]) -> Suite:
    """The user's edit in review. A test that they wrote or changed is theirs. Raises ValueError."""
    files, approved = {}, list(suite.approved)
    for name, given in texts.items():
        path, text = name.removeprefix("./"), with_lf(storable(given))
        if not text.strip():
            continue
        if not (plain_path(path) == path and PurePosixPath(path).is_relative_to(suite.folder) and is_test_module(path)):
            raise ValueError(f"{path} must be named like {suite.folder}/test_totals.py")
        check_compiles(path, text)
        files[path] = text
        approved += [f"{path}::{case}" for case in differing_cases(suite.files.get(path, ""), text)]
    return suite.model_copy(update={"files": files, "approved": approved})
