"""How the loop goes about its work. The strategies and the switches of `--without` are presets of this."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

Strategy = Literal["adaptive", "paper"]
Oracle = Literal["grounded", "criteria", "exit-code"]
Mechanism = Literal[
    "evidence", "older-releases", "rules", "ratchet", "integrity", "stalls", "lessons", "tests", "candidates", "mutants"
]
Repairer = Literal["known", "known after a search", "model", "pin"]


@dataclass(frozen=True)
class Policy:
    repairers: tuple[Repairer, ...] = ("known", "model", "known after a search", "pin")
    """They are asked in this order, until one has a repair. nodes/repairers.py has them."""
    oracle: Oracle = "grounded"
    """How far the planner's criteria bind."""

    # Each of these can be switched off, to measure what it brings.
    gathers_evidence: bool = True
    searches_older_releases: bool = True
    has_rules: bool = True
    keeps_best: bool = True
    """Whether repairs build on the best attempt so far, and not on the last."""
    checks_integrity: bool = True
    escalates: bool = True
    """Whether it notices repairs that stall, and tries something else."""
    learns: bool = True
    has_tester: bool = True
    allows_candidates: bool = True
    plants_faults: bool = True

    # The published method has none of these.
    prompt_prefix: str = ""
    offers_tools: bool = True
    tailors_prompts: bool = True
    """To the run's facts, the project's size and the model."""
    corrects_replies: bool = True
    """Whether a plan or an edit with an obvious slip is corrected, and not refused."""
    infers_requirements: bool = True
    """From the imports. Otherwise the plan says what to install."""
    knows_kinds: bool = True
    finds_tests: bool = True
    """Whether tests run though no command asks for them, and may be disputed."""
    finds_hazards: bool = True
    """Such as a thread that crashed, or a security risk."""
    tells_causes_apart: bool = True
    """Of several failures, and between the project's fault and the sandbox's."""
    compares_attempts: bool = True
    """With other drafts, or with the project before an upgrade."""

    @property
    def looks_past_the_exit_code(self) -> bool:
        """Whether signs of a fault fail a program that exits 0."""
        return self.finds_hazards and self.oracle != "exit-code"

    @property
    def repairs_without_a_model(self) -> bool:
        return self.has_rules or self.learns or self.searches_older_releases


_SWITCHES: dict[Mechanism, str] = {
    "evidence": "gathers_evidence",
    "older-releases": "searches_older_releases",
    "rules": "has_rules",
    "ratchet": "keeps_best",
    "integrity": "checks_integrity",
    "stalls": "escalates",
    "lessons": "learns",
    "tests": "has_tester",
    "candidates": "allows_candidates",
    "mutants": "plants_faults",
}
_NO_ADDITIONS: dict[str, Any] = {name: False for name, default in vars(Policy()).items() if default is True}
_PRESETS: dict[Strategy, Policy] = {
    "adaptive": Policy(),
    "paper": Policy(repairers=("model",), oracle="exit-code", prompt_prefix="paper-", **_NO_ADDITIONS),
}


@cache
def policy_of(strategy: Strategy, oracle: Oracle | None, without: tuple[Mechanism, ...]) -> Policy:
    preset = _PRESETS[strategy]
    switched_off: dict[str, Any] = {_SWITCHES[mechanism]: False for mechanism in without}
    return replace(preset, oracle=oracle or preset.oracle, **switched_off)
