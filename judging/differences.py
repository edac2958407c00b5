"""Whether a change shows. That a project still works says nothing about whether it does what was asked."""

import re

from ..state.attempt import Attempt
from ..state.execution import Execution
from ..state.paths import is_test_file
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .assurance import is_proven
from .oracle import check_of

_DOCS = (".md", ".rst", ".adoc", "README", "README.txt", "LICENSE")


def is_unconfirmed(attempt: Attempt, original: Attempt, files: ProjectFiles, spec: Spec) -> bool:
    """It was to behave otherwise, and no check that it meets fails on the original."""
    if not (spec.job.changes_behaviour and spec.clauses) or _is_to_behave_alike(spec) or is_proven(attempt, spec):
        return False
    met = [check.criterion for check in attempt.checks if check.met and check.criterion.binding]
    expected = [criterion for criterion in met if criterion.kind in ("output", "file")]
    before = original.execution
    return before is not None and all(check_of(one, before, spec.options, files.bodies.get).met for one in expected)


def behaves_alike(attempt: Attempt, original: Attempt, spec: Spec) -> bool:
    before, after = original.execution, attempt.execution
    if before is None or after is None or original.stage != attempt.stage:
        return False
    return _behaviour(before, spec) == _behaviour(after, spec)


def _is_to_behave_alike(spec: Spec) -> bool:
    if spec.plan is None:
        return False
    paths = [file.path for file in spec.plan.files]
    return bool(spec.plan.keeps_behaviour) or all(path.endswith(_DOCS) or is_test_file(path) for path in paths)


def _behaviour(execution: Execution, spec: Spec) -> object:
    """Without a server's log and a test runner's report, which differ in every run."""
    if use := execution.use:
        return execution.results if use.results is not None else "", use.transcript, use.screenshot, execution.written
    if execution.tests is None:
        return execution.stdout, execution.stderr, execution.written
    if not re.search(r"[;&\n]", spec.command):
        return execution.tests.having("failed")
    return re.sub(r"\d+ \w+ in [\d.]+s", "", execution.stdout), execution.written, execution.tests.having("failed")
