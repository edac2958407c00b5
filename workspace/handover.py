"""What a generated project needs beside its source, to be run without SAGE and checked again with it."""

import shlex
from collections.abc import Collection, Mapping
from typing import Literal

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..state.attempt import Attempt
from ..state.check import Criterion
from ..state.errors import InputError
from ..state.manual import DOTENV_EXAMPLE, Manual
from ..state.options import KindName
from ..state.paths import RelativePath, is_test_file, is_test_module
from ..state.project import digest_of
from ..state.run import Delivery
from ..state.spec import Spec
from ..state.text import decode
from ..state.trust import RECORD_NAME, made_harmless
from .files import Bodies, ProjectFiles
from .folders import ignore_patterns
from .readme import THEN_CHANGED, dotenv_example, earlier_readme, interface_in, is_by_sage, readme_for
from .stored_data import DATABASE_SUFFIXES

READMES = ("README.md", "README.sage.md")
ASIDE = "sample-output"
"""The folder for output that must not lie where the program wrote it."""
_GITIGNORE = ".venv/\n__pycache__/\n.pytest_cache/\n*.egg-info/\n.ipynb_checkpoints/\n.env\n"


class Record(BaseModel):
    """How a delivered project runs and what it must do, for `sage check`, `fix` and `change`."""

    # A misspelt field would otherwise drop its expectation in silence.
    model_config = ConfigDict(extra="forbid")

    format: Literal[1] = 1
    goal: str = ""
    entry_point: str = ""
    command: str = ""
    kind: KindName = "script"
    expect_files: list[RelativePath] = []
    expect_output: list[str] = []
    inputs: list[RelativePath] = []
    manual: Manual = Field(Manual(), exclude_if=lambda manual: manual == Manual())
    digests: dict[RelativePath, str] = Field({}, exclude_if=lambda digests: not digests)
    """Of the README and the output that SAGE delivered, which a change may replace while they are untouched."""

    def is_about(self, command: str | None) -> bool:
        """Whether a run with this --command does what the record describes."""
        return command in (None, self.command)

    def untouched(self, files: ProjectFiles) -> list[str]:
        return [path for path, digest in self.digests.items() if path in files and digest_of(files[path]) == digest]

    def expecting(self, criteria: list[Criterion]) -> "Record":
        binding = [criterion for criterion in criteria if criterion.binding]
        files = [criterion.subject for criterion in binding if criterion.kind == "file"]
        output = [criterion.subject for criterion in binding if criterion.kind == "output"]
        return self.model_copy(update={"expect_files": files, "expect_output": output})

    def dumps(self) -> str:
        return self.model_dump_json(indent=2, exclude={"kind"} if self.kind == "script" else None) + "\n"


def read_record(body: bytes | None) -> Record:
    try:
        return Record.model_validate_json(decode(body)) if body is not None else Record()
    except ValidationError as error:
        first = error.errors()[0]
        fault = ": ".join([*map(str, first["loc"][:1]), first["msg"]])
        raise InputError(f"{RECORD_NAME} is damaged ({fault}); correct or delete it.") from error


def was_generated(files: ProjectFiles) -> bool:
    """A user may also write a record for a project of their own. The first release recorded no digests."""
    record = read_record(files.get(RECORD_NAME))
    has_its_readme = any(is_by_sage(files.text(name)) for name in READMES if name in files)
    return bool(record.goal) and (bool(record.digests) or has_its_readme)


def run_line(entry_point: str, command: str) -> str:
    runner = ["jupyter", "execute", "--inplace"] if entry_point.endswith(".ipynb") else ["python"]
    return command or shlex.join([*runner, entry_point])


def handed_over(attempt: Attempt, delivery: Delivery, spec: Spec, bodies: Bodies) -> ProjectFiles:
    """The attempt's files, tests and output, with those that SAGE adds."""
    files = with_tests(ProjectFiles(attempt.project, bodies), delivery.tests).with_text(delivery.lock)
    files = files.without(hiding_checks(files)).updated(deleted=[*files.project.deleted, *(delivery.outdated or ())])
    outputs, entry_point = made_harmless(delivery.outputs, files), files.project.entry_point
    if delivery.notebook:  # with its outputs, in place of the one that never ran
        files = files.without([entry_point]).updated(deleted=[*files.project.deleted, entry_point])
        outputs[entry_point] = delivery.notebook
    files = ProjectFiles(files.project, bodies, outputs)
    return files.updated(files=files.project.files | spec.job.companions(attempt, delivery, spec, files))


def new_companions(attempt: Attempt, delivery: Delivery, spec: Spec, files: ProjectFiles) -> dict[str, str]:
    """A name that an input or an output already has is left to it."""
    entry_point, inputs = files.project.entry_point, sorted(spec.protected)
    record = Record(goal=spec.goal, entry_point=entry_point, command=spec.command, kind=spec.kind, inputs=inputs)
    lowered = {name.lower().split("/")[0] for name in files}
    requirements = "requirements.sage.txt" if "requirements.txt" in lowered else "requirements.txt"
    interface = spec.plan.interface if spec.plan else ""
    extras = _described(record.expecting(delivery.criteria), interface, attempt, delivery, files, requirements)
    if delivery.usage and ".gitignore" not in files:
        extras[".gitignore"] = f"{_GITIGNORE}/build/\n/dist/\n" if files.is_packaged else _GITIGNORE
        if delivery.manual and not any(path.endswith(DATABASE_SUFFIXES) for path in files):
            extras[".gitignore"] += "".join(f"*{suffix}\n*{suffix}-*\n" for suffix in DATABASE_SUFFIXES)
    if attempt.live:
        ignored = files.text(".gitignore") if ".gitignore" in files else extras.get(".gitignore", "")
        extras[".gitignore"] = f"{ignored}\n# What it fetches\n{_fetched(attempt, files)}"
    return extras


def _fetched(attempt: Attempt, files: ProjectFiles) -> str:
    """As lines of a .gitignore: where its files are delivered, and where its owner's run will write them."""
    own = {path.partition("/")[0] for path in files}
    written = [(path, path.partition("/")[0]) for path in files.with_room(attempt.written) if path.isprintable()]
    places = {ASIDE, *(path if top in own else top for path, top in written)}
    return "".join(f"/{GitIgnoreSpecPattern.escape(place)}\n" for place in sorted(places))


def hiding_checks(files: ProjectFiles) -> list[str]:
    """Each .gitignore whose new text would keep tests or expectations from a later run."""
    checks = [RECORD_NAME, *filter(is_test_file, files.python)]

    def hidden(path: str, side: ProjectFiles) -> set[str]:
        folder = path.removesuffix(".gitignore")
        below = [name.removeprefix(folder) for name in checks if name.startswith(folder)]
        return set(ignore_patterns(side.text(path)).match_files(below)) if path in side else set()

    edited = [path for path in files.project.files if path.rpartition("/")[2] == ".gitignore"]
    return [path for path in edited if hidden(path, files) - hidden(path, files.without_edits())]


def renewed_companions(attempt: Attempt, delivery: Delivery, spec: Spec, files: ProjectFiles) -> dict[str, str]:
    """After a change. A README that has been edited stays, and SAGE's goes beside it."""
    earlier = read_record(files[RECORD_NAME])
    untouched = earlier.untouched(files)
    digests = {path: earlier.digests[path] for path in untouched if path not in READMES}
    goal, inputs = earlier.goal + THEN_CHANGED + spec.goal, {*earlier.inputs, *(one.path for one in spec.inputs)}
    record = earlier.model_copy(update={"goal": goal, "digests": digests, "inputs": sorted(inputs)})
    if earlier.is_about(spec.options.command):
        record = record.expecting(delivery.criteria)
    else:
        usage = [run_line(record.entry_point, record.command)] if record.entry_point or record.command else []
        delivery = delivery.model_copy(update={"usage": usage or delivery.usage})
    readme = next((files.text(name) for name in reversed(READMES) if name in files), "")
    interfaces = dict.fromkeys([interface_in(readme), spec.plan.interface.strip() if spec.plan else ""])
    own_readmes = [name for name in untouched if name in READMES and is_by_sage(files.text(name))]
    requirements = "requirements.sage.txt" if "requirements.sage.txt" in files else "requirements.txt"
    taken = {*files, *{DOTENV_EXAMPLE}.intersection(spec.left_out), requirements} - {RECORD_NAME, *own_readmes}
    taken -= {DOTENV_EXAMPLE}.intersection(untouched)
    return _described(record, "\n".join(filter(None, interfaces)), attempt, delivery, taken, requirements)


def _described(
    record: Record, interface: str, attempt: Attempt, delivery: Delivery, taken: Collection[str], requirements: str
) -> dict[str, str]:
    readme = "README.sage.md" if any(name.lower().split("/")[0] == "readme.md" for name in taken) else "README.md"
    environment = attempt.environment
    pins = attempt.project.requirements if environment.error else environment.pins
    texts = {requirements: "".join(f"{pin}\n" for pin in pins)}
    has_tests = delivery.shown is not None and any(map(is_test_module, taken))
    if has_tests:
        lines = [f"-r {requirements}", *(attempt.test_packages or ["pytest"])]
        texts["requirements-test.txt"] = "".join(f"{line}\n" for line in lines)
    steps = [f"pip install -r {requirements}", *(delivery.usage or [run_line(record.entry_point, record.command)])]
    if delivery.manual is None:
        texts[readme] = earlier_readme(record.goal, interface, attempt, delivery.shown, steps, has_tests)
    else:
        texts[readme] = readme_for(record.goal, attempt, delivery, steps, has_tests)
        texts = with_dotenv_example(texts, delivery, taken)
        record = record.model_copy(update={"manual": delivery.manual})
    if delivery.records_digests:
        digests = {path: file.digest for path, file in delivery.outputs.items()}
        renewable = [name for name in (readme, DOTENV_EXAMPLE) if name in texts and name not in taken]
        digests |= {name: digest_of(texts[name].encode()) for name in renewable}
        record = record.model_copy(update={"digests": record.digests | digests})
    texts[RECORD_NAME] = record.dumps()
    return {name: text for name, text in texts.items() if name not in taken}


def with_dotenv_example(texts: dict[str, str], delivery: Delivery, taken: Collection[str]) -> dict[str, str]:
    settings = delivery.manual.settings if delivery.manual and DOTENV_EXAMPLE not in taken else []
    return texts | {DOTENV_EXAMPLE: dotenv_example(settings)} if settings else texts


def with_tests(files: ProjectFiles, tests: Mapping[str, str | None]) -> ProjectFiles:
    texts = {path: text for path, text in tests.items() if text is not None}
    return files.without(tests.keys() - texts.keys()).with_text(texts)
