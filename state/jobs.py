"""Every job. Each is a plugin in jobs/, loaded when first needed, and nothing outside that folder asks which it has."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..jobs.job import Job

# With what `sage --help` says of each. Stored runs hold these names, so they never change.
JOBS = {
    "run": "Build a project from a goal.",
    "check": "Install, run and judge a folder once. No model is called and nothing is changed.",
    "fix": "Repair a copy of a project, and show the diff.",
    "change": "Make a requested change to a copy of a project, verify it, and show the diff.",
    "upgrade": "Move a copy of a working project to the newest releases, or to --python, and migrate its code.",
    "audit": "Judge a change that somebody else made, against an earlier commit. Nothing is changed.",
}


def listed(name: str) -> str:
    if name not in JOBS:
        raise ValueError(f"there is no job {name!r}")
    return name


def job_named(name: str) -> "Job":
    job: Job = import_module(f"..jobs.{listed(name)}", __package__).JOB
    return job
