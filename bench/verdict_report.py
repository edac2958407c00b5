"""What the verdicts suite shows: the grades that right and wrong versions got. The field names are public, in JSON."""

from collections.abc import Sequence

from ..state.project import Frozen
from .records import REFERENCE, Setup, Trial

GRADES = ("tested", "partial", "agreed", "ran", "failed")


class Version(Frozen):
    task: str
    version: str
    """`reference`, or the name of a slip."""
    sample: int
    grade: str
    stop_reason: str
    run_id: str


class VerdictReport(Frozen):
    """A version is right if the hidden grader passed it."""

    right: dict[str, int]
    wrong: dict[str, int]
    """Both by grade."""
    exit_0: int
    wrong_with_exit_0: list[Version]
    right_with_exit_1: list[Version]
    mislabelled: list[Version]
    """References that the grader failed, and slips that it passed."""


def verdict_report(setup: Setup, trials: Sequence[Trial]) -> VerdictReport:
    names = {task.name: task.versions for task in setup.tasks}
    versions = {trial.identity: _version(trial, names[trial.task].get(trial.arm, trial.arm)) for trial in trials}
    ordered = sorted(trials, key=lambda trial: trial.identity)
    right, wrong = [trial for trial in ordered if trial.passed], [trial for trial in ordered if not trial.passed]
    return VerdictReport(
        right=_by_grade(right),
        wrong=_by_grade(wrong),
        exit_0=sum(trial.verified for trial in trials),
        wrong_with_exit_0=[versions[trial.identity] for trial in wrong if trial.verified],
        right_with_exit_1=[versions[trial.identity] for trial in right if not trial.verified],
        mislabelled=[versions[trial.identity] for trial in ordered if trial.passed != (trial.arm == REFERENCE)],
    )


def grade_of(trial: Trial) -> str:
    """A run that passed with too low a grade exits 1, and keeps that grade."""
    return "failed" if trial.assurance is None or trial.assurance == "none" else trial.assurance


def _by_grade(trials: Sequence[Trial]) -> dict[str, int]:
    return {grade: sum(grade_of(trial) == grade for trial in trials) for grade in GRADES}


def _version(trial: Trial, name: str) -> Version:
    return Version(version=name, grade=grade_of(trial), **trial.model_dump(include=set(Version.model_fields)))
