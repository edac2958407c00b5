"""The graph's state. Its field names are part of the stored format."""

import json
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field

from .attempt import Attempt, Refusal, Repair
from .audit import Finding, GivenChange
from .call import Call
from .challenge import Challenge
from .check import Criterion
from .conversation import Conversation, Turn
from .diagnosis import Diagnosis, Reference
from .history import History
from .jobs import job_named, listed
from .manual import Example, Manual
from .options import Isolation, KindName, Options
from .paths import RelativePath, runs_tests
from .progress import Progress
from .project import Environment, Frozen, InputFile, Project, StoredFile, Tree
from .replies import Plan
from .shown import Assurance, Clause, Mutants, ReportedCheck, Shown
from .spec import Facts, Spec
from .stand_ins import StandIns
from .suite import Suite
from .text import storable, with_lf
from .upgrade import Upgrade

if TYPE_CHECKING:
    from ..jobs.job import Job

MAX_GOAL_BYTES = 100_000

Status = Literal["running", "verified", "failed", "interrupted", "waiting"]
StopReason = Literal[
    "",
    "verified",
    "already_works",
    "max_iterations",
    "max_tokens",
    "no_usable_reply",
    "plan_rejected",
    "no_repair_found",
    "stalled",
    "gave_up",
    "needs_permission",
    "check_failed",
    "does_not_work",
    "assurance_too_low",
    "in_doubt",
    "changed_meanwhile",
    "awaiting_review",
    "awaiting_answers",
    "interrupted",
    "unavailable",
    "bad_input",
]
Update = dict[str, Any]


def clean_goal(text: str) -> str:
    goal = with_lf(storable(text)).replace("\xa0", " ").strip("\ufeff\u200b").strip()
    if not goal:
        raise ValueError("the goal is empty: say in plain words what the project should do")
    if len(goal.encode()) > MAX_GOAL_BYTES:
        raise ValueError("the goal is over 100 KB: shorten it, and hand over data with --input")
    return goal


class Usage(Frozen):
    model_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0

    @property
    def tokens(self) -> int:
        """As the budget counts them: a cached token is a tenth, which is about what it costs."""
        return self.prompt_tokens + self.completion_tokens - min(self.cached_tokens, self.prompt_tokens) * 9 // 10

    def plus(self, call: Call) -> "Usage":
        tokens = {name: count + getattr(call, name) for name, count in self if name != "model_calls"}
        return Usage(model_calls=self.model_calls + 1, **tokens)


class Timings(Frozen):
    """The best of several runs of the same work, in seconds, for a request to make it faster."""

    before: float
    after: float

    @property
    def is_faster(self) -> bool:
        """By more than one run differs from the next."""
        return self.after < 0.85 * self.before

    def __str__(self) -> str:
        return f"took {self.before:.2f} s before, and {self.after:.2f} s now"


class Delivery(Frozen):
    """The attempt that confirm chose, and what goes out with it."""

    attempt: int
    verified: bool
    outputs: Tree = {}
    outdated: list[RelativePath] | None = None
    """For a change to a generated project, the earlier output that makes way for `outputs`. Otherwise None."""
    records_digests: bool = False
    """False for a run that ended before `.sage.json` had them, whose files must stay as they were delivered."""
    criteria: list[Criterion] = []
    """What the folder, as delivered, is expected to do."""
    caveats: list[str] = []
    """The warnings that are about this attempt alone."""
    tests: dict[RelativePath, str | None] = {}
    """The acceptance tests and what they need, and updated old tests. None leaves a file of the attempt's out."""
    unexecuted: dict[str, list[int]] = {}
    """Changed lines that nothing executed."""
    shifts_unnoticed: bool = False
    """Whether converted Python 2 gives other results than by its own arithmetic, and no check tells them apart."""
    gaps: list[str] = []
    """What else the job found that nothing checks."""
    next_part_failed: list[str] = []
    """Why the part after this one is not delivered."""
    varies: bool = False
    """Whether two runs of it gave different output, as with a clock or dice."""
    timings: Timings | None = None
    shown: Shown | None = None
    usage: list[str] = []
    """Shell lines that show how to use it."""
    manual: Manual | None = None
    """None for a run of an earlier release, whose README must stay as it was delivered."""
    examples: list[Example] = []
    notebook: StoredFile | None = None
    """The entry point of a generated project, with its outputs."""
    lock: dict[RelativePath, str] = {}
    """The project's lock, where it had to follow the requirements."""
    lock_to_do: list[str] = []
    """What the user must run, where SAGE could not update the lock."""
    install_refusals: list[str] = []
    """Why the user's own installer will not install it."""


class GraphInput(BaseModel):
    """What to build."""

    goal: Annotated[str, AfterValidator(clean_goal)] = Field(description="What the project should do, in plain words.")
    options: Options = Field(Options(), description="How the project is judged, and when the loop stops.")


class GraphOutput(BaseModel):
    """How a run ended."""

    status: Status = Field("running", description="'verified' only when the delivered files passed a clean run.")
    stop_reason: StopReason = Field("", description="Why the loop stopped.")
    output_dir: str = Field("", description="Where the project was delivered.")
    iterations: int = Field(0, description="The first draft, plus repairs by the model.")
    usage: Usage = Field(Usage(), description="Model calls and tokens so far.")
    unmet: list[str] = Field([], description="What the delivered project fails to do.")
    warnings: list[str] = Field([], description="What to know before trusting it.")
    assurance: Assurance = Field("none", description="How much was shown: 'ran' checks no results, 'tested' does.")
    checks: list[ReportedCheck] = Field([], description="Each test and expectation, with its outcome.")
    clauses: list[Clause] = Field([], description="Each thing that was asked, with its checks and their outcome.")
    mutants: Mutants = Field(Mutants(), description="Faults that were planted to try the tests.")
    assumptions: list[str] = Field([], description="What was decided that the goal leaves open.")
    gaps: list[str] = Field([], description="What was not checked. With any, the assurance is at most 'partial'.")
    changed_files: list[str] = Field([], description="The files that differ from the project as it came.")
    diff: str = Field("", description="Those changes, as a unified diff.")
    pins: list[str] = Field([], description="Version bounds that hold a library back in place of a migration.")
    findings: list[Finding] = Field([], description="What an audit found against a change.")
    network_runs: int = Field(0, description="How often the program was run with the network.")


class RunState(GraphOutput):
    """Everything that the loop knows, as it is checkpointed after each node."""

    goal: str = ""
    options: Options = Options()
    task: Annotated[str, AfterValidator(listed)] = "run"
    upgrade: Upgrade | None = None
    given_change: GivenChange | None = None
    step: int = 0
    node: str = ""
    """The node that ran last."""
    seconds: float = 0
    """Spent in nodes so far, which leaves out pauses and the time between a crash and its resume."""
    inputs: list[InputFile] = []
    hints: list[str] = []
    steered_at: int = 0
    """The iteration at which the user last gave a hint, a model or a budget. Earlier stalls no longer count."""
    plan: Plan | None = None
    criteria: list[Criterion] = []
    kind: KindName = "script"
    facts: Facts = Facts()
    suite: Suite = Suite()
    challenge: Challenge = Challenge()
    specification: str = ""
    """The text of the inputs that the plan is `specified_in`."""
    part: int = 0
    """The index of the plan's part in hand."""
    kept: Progress | None = None
    """The last part that passed, with the project that passed."""
    kept_delivery: Delivery | None = None
    unfinished: Progress | None = None
    """The part that was set aside so that the kept one could be delivered. A resumed run takes it up again."""
    may_ask: bool = False
    """Whether someone is there to answer the planner's questions, and has not been asked yet."""
    answers: dict[str, str] = {}
    """By question. An empty one accepts the planner's guess."""
    criteria_before_plan: list[Criterion] = []
    """What a second plan starts from, when an answer outdates the first."""
    reviewed: bool = False
    reviewed_requirements: list[str] = []
    """Those that the user wrote into the plan. Unlike the planner's, they are installed as written."""
    small_model: bool = False
    tiny_model: bool = False
    """These two hold the tester's and the coder's profile: see `as_stored`."""
    command: str = ""
    """The command that runs the project, when that is not its entry point."""
    protected: list[RelativePath] = []
    """Inputs and the user's tests, which neither a repair nor the program may change."""
    left_out: list[str] = []
    """What was in the user's folder and was not taken."""
    stand_ins: StandIns = StandIns()
    earlier_manual: Manual = Manual()
    """From the `.sage.json` of a project that SAGE generated."""
    folder_modes: dict[str, int] = {}
    """The permissions of the user's folders, whose names end in a slash."""
    script: str = ""
    """Its name, if the user gave one script and not a folder."""
    snapshot: str | None = None
    """The digest of a `Tree` that describes the user's project as SAGE found it."""
    vouched_for: list[str] = []
    """Requirements that the user's project declared itself."""
    missed_tools: list[str] = []
    """Those of them that its code imports where it can, and that SAGE could not install."""
    unchecked: list[str] = []
    """Gaps that hold for every attempt, such as a part of the project's setup that SAGE does not apply."""
    project: Project = Project()
    """The project to run next."""
    early_turns: list[Turn] = []
    """What the coder's branch was told beside the tester's. Only one branch may write the other fields."""
    conversation: Conversation | None = None
    spare_drafts: list[Project] = []
    """Candidates that came in one reply with an earlier one, and have yet to run."""
    environment: Environment = Environment()
    repair: Repair | None = None
    """The repair on its way from feedback to the validator."""
    refused: bool = False
    """Whether the last node's repair was refused or unusable. The last of `refusals` says why."""
    by_user: str = ""
    """What the user did, where this step is theirs: an edit, or a change of options. `node` then stands in for them."""
    attempts: list[Attempt] = []
    refusals: list[Refusal] = []
    diagnoses: list[Diagnosis] = []
    references: list[Reference] = []
    taken_out: list[str] = []
    """Why confirm, when it last ran, took edits out of the best attempt."""
    learnt: list[str] = []
    delivery: Delivery | None = None
    delivered_tree: str | None = None
    """The digest of what is in `output_dir`, so that a continued run replaces only its own files."""

    @property
    def spec(self) -> Spec:
        first = self.attempts[0] if self.attempts and not self.job.from_scratch else None
        shared = {name: value for name, value in self if name in Spec.__annotations__}
        if self.plan and self.plan.parts[self.part + 1 :]:
            shared["criteria"] = []  # they are about the whole project
        return Spec(**shared, judged_by_tests=runs_tests(self.command) or bool(first and first.tests))

    @property
    def history(self) -> History:
        return History(self.attempts, self.refusals, self.diagnoses, self.references)

    @property
    def progress(self) -> Progress:
        return Progress(**{name: getattr(self, name) for name in Progress.model_fields})

    @property
    def latest(self) -> Attempt:
        return self.attempts[-1]

    @property
    def job(self) -> "Job":
        return job_named(self.task).given(self.goal)

    @property
    def out_of_iterations(self) -> bool:
        return self.iterations >= self.options.max_iterations

    @property
    def awaits_draft(self) -> bool:
        """Whether the coder's next job is a first draft, or the first try at a requested change."""
        return self.iterations == 0

    @property
    def awaits_answers(self) -> bool:
        return self.may_ask and bool(self.plan and self.plan.questions)

    @property
    def drafts_beside_the_tester(self) -> bool:
        """A new project's coder never sees the tests, so both can work at once, unless a review may change the plan."""
        are_both_due = self.job.from_scratch and self.awaits_draft and self.suite.pending
        return are_both_due and not self.options.review and self.spec.tester.answers_in_parallel

    def attempt(self, number: int) -> Attempt:
        return self.history.attempt(number)

    def diagnosis(self, number: int) -> Diagnosis | None:
        return self.history.diagnosis(number)

    def warned(self, *warnings: str) -> list[str]:
        return list(dict.fromkeys([*self.warnings, *warnings]))

    def refusing(self, repair: Repair | None, reason: str, gave_up: bool = False) -> Update:
        """The update for a repair that is not to be run, or for a model's reply that held none."""
        origin = repair.origin if repair else "model"
        refusal = Refusal(after=len(self.attempts), origin=origin, repair=repair, reason=reason, gave_up=gave_up)
        return {"repair": None, "refused": True, "refusals": [*self.refusals, refusal]}

    @property
    def delivered(self) -> Attempt | None:
        return self.attempt(self.delivery.attempt) if self.delivery else None


class Result(BaseModel):
    """A run's outcome: the object that `--json` prints."""

    run_id: str = ""
    status: Status = "running"
    stop_reason: StopReason = ""
    output_dir: str = ""
    iterations: int = 0
    model_calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cached_tokens: int = Field(0, exclude_if=lambda count: not count)
    cache_write_tokens: int = Field(0, exclude_if=lambda count: not count)
    isolation: Isolation = "none"
    unmet: list[str] = []
    warnings: list[str] = []
    assurance: Assurance = "none"
    checks: list[ReportedCheck] = []
    clauses: list[Clause] = []
    mutants: Mutants = Mutants()
    assumptions: list[str] = []
    gaps: list[str] = []
    changed_files: list[str] = []
    diff: str = ""
    pins: list[str] = []
    findings: list[Finding] = Field([], exclude_if=lambda findings: not findings)
    network_runs: int = Field(0, exclude_if=lambda count: not count)
    branch: str = Field("", exclude_if=lambda name: not name)

    def as_json(self) -> str:
        """In ASCII, so that no character of a program's output can act on a terminal."""
        return json.dumps(self.model_dump())
