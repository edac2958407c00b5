"""What a role's model can be asked to do, and how far it is believed. llm/profiles.py says which model has which."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Profile:
    is_believed: bool = True
    """Whether its word, as a judge or in a test, is taken against a program that runs."""
    breaks_clauses: bool = True
    """Whether it can plant a fault against a clause, and write a test that catches one."""
    has_tools: bool = True
    """Otherwise it answers from the prompt alone, and writes a file again whole, as long as it can."""
    tries_at_tests: int = 2
    answers_in_parallel: bool = True
    """Otherwise its server most likely takes one call at a time."""
    gets_short_jobs: bool = False
    """A short plan, assert lines in place of a test file, and a schema that lists the files which it may edit."""
    redrafts: bool = False
    """Whether it writes a fresh draft better than it repairs one."""
    drafts: int = 1
    """How many first drafts it gets at most, unless the user says."""
    programs_at_once: int = 4
    """In one request. A batch is cheaper by the draft, but all of it must be waited for."""
    shares_the_cores: bool = False
    """Whether it runs on this machine, so that installing packages meanwhile would only slow it."""


CAPABLE = Profile()
SMALL = Profile(
    is_believed=False,
    breaks_clauses=False,
    has_tools=False,
    tries_at_tests=1,
    answers_in_parallel=False,
)
BUILT_IN = replace(
    SMALL,
    gets_short_jobs=True,
    redrafts=True,
    drafts=5,
    programs_at_once=2,
    shares_the_cores=True,
)
"""The loop that docs/local-model.md describes, which is the one that was measured."""


def as_stored(tester: Profile, coder: Profile) -> dict[str, bool]:
    """The state's fields from which `stored_tester` and `stored_coder` give what routes and verdicts need of them."""
    return {"small_model": tester != CAPABLE, "tiny_model": coder == BUILT_IN}


def stored_tester(small_model: bool) -> Profile:
    return SMALL if small_model else CAPABLE


def stored_coder(tiny_model: bool) -> Profile:
    return BUILT_IN if tiny_model else CAPABLE
