"""What the planner, the feedback agent and the judge answer with."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, model_validator

from .manual import Manual, Setting
from .options import KindName


class _Reply(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, data: Any) -> Any:
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class PlannedFile(_Reply):
    path: str
    purpose: str = ""
    depends_on: list[str] = []


class SuccessCriteria(_Reply):
    artifacts: list[str] = []
    stdout_markers: list[str] = []


class Part(_Reply):
    name: str = ""
    files: list[str] = []
    clauses: list[str] = []


class Plan(_Reply):
    description: str = ""
    files: list[PlannedFile]
    requirements: list[str] = []
    entry_point: str = ""
    success_criteria: SuccessCriteria = SuccessCriteria()
    kind: KindName = "script"
    interface: str = ""
    """The commands, signatures and formats that both the tests and the code follow."""
    needs_network: str = ""
    """This and the next three quote the goal's words that say so. A quote that is not in the goal is dropped."""
    edits_tests: str = ""
    keeps_behaviour: str = ""
    asks_for_speed: str = ""
    clauses: list[str] = []
    """Exact quotes of the goal. Once the plan is accepted, they cover all of it."""
    parts: list[Part] = []
    """Of a large project, in the order in which they are written."""
    specified_in: list[str] = []
    """The inputs that say what to build. Clauses quote them as they do the goal."""
    assumptions: list[str] = []
    """What the planner decided that the goal leaves open."""
    questions: list[str] = []
    """Those where a wrong guess would lose data or change the answer, each with the planner's guess."""
    settings: list[Setting] = []
    examples: list[str] = []
    """Shell lines for its README."""
    replaces: list[str] = []
    """Earlier expectations that a requested change does away with."""
    functions: list[str] = []
    """Their names, where a short plan found that the goal asks for functions and nothing else."""

    @property
    def manual(self) -> Manual:
        fields = {name: getattr(self, name) for name in ("description", "settings", "examples")}
        return Manual(**fields, calls_outside=bool(self.needs_network))

    def given(self, answers: Mapping[str, str]) -> "Plan":
        """A question that was put to the user is one no longer, and a guess that they accepted is an assumption."""
        asked = {question_and_guess(text)[0] for text in answers}
        questions = [text for text in self.questions if question_and_guess(text)[0] not in asked]
        assumptions = dict.fromkeys([*self.assumptions, *(text for text, answer in answers.items() if not answer)])
        return self.model_copy(update={"questions": questions, "assumptions": list(assumptions)})


class Claim(_Reply):
    """The planner's answer on a change that has been made."""

    clauses: list[str] = []
    keeps_behaviour: str = ""


def question_and_guess(text: str) -> tuple[str, str]:
    question, mark, guess = " ".join(text.split()).partition("?")
    return question + mark, guess.strip()


class Edit(_Reply):
    path: str
    action: Literal["modify", "create", "delete"]
    instruction: str = ""
    find: str = ""
    replace: str = ""


def whole_files(texts: Mapping[str, str]) -> list[Edit]:
    return [Edit(path=path, action="create", replace=text) for path, text in texts.items()]


class FeedbackResult(_Reply):
    """One repair, whether a lesson, a rule or the model proposed it."""

    root_cause: str
    edits: list[Edit] = []
    add_requirements: list[str] = []
    remove_requirements: list[str] = []


class ProposedMutant(_Reply):
    clause: int = 0
    path: str
    find: str
    replace: str = ""


class ProposedMutants(_Reply):
    """The mutator's answer."""

    mutants: list[ProposedMutant]


class Soundness(_Reply):
    """The reviewer's answer."""

    reason: str = ""
    sound: bool


class Opinion(_Reply):
    """The judge's answer."""

    reason: str = ""
    wrong: Literal["program", "test"]


class Sight(_Reply):
    """The judge's answer on images."""

    sees_images: bool = True
    reason: str = ""
    wrong: Literal["program", "nothing", "test"]


class JointOpinion(Opinion):
    """On several old tests at once."""

    exceptions: list[str] = []
