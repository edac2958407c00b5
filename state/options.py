"""What a run is asked to do, and what the machine lets it do.

`Options` travel in the graph's state, which a Studio request can write. So everything that chooses an endpoint,
a path on the host, network access or the isolation is in `Settings`, which never enters the state.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from .paths import RelativePath
from .policy import Mechanism, Oracle, Policy, Strategy, policy_of
from .sources import Sourcing

Isolation = Literal["bubblewrap", "landlock", "none"]
Role = Literal["planner", "coder", "feedback", "tester", "judge", "mutator", "reviewer"]
KindName = Literal["script", "cli", "interactive", "library", "service", "web", "dashboard", "notebook", "game"]
ReasoningEffort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"]
Required = Literal["ran", "agreed", "partial", "tested"]


class Options(BaseModel):
    """How the loop judges a project, and when it stops."""

    model_config = ConfigDict(extra="forbid")

    strategy: Strategy = Field("adaptive", description="'paper' is the published method with no additions.")
    oracle: Oracle | None = Field(
        None, description="How far the planner's criteria bind. By default 'grounded', or 'exit-code' under 'paper'."
    )
    expect_files: list[RelativePath] = Field([], description="Files that the program must write.")
    expect_output: list[str] = Field([], description="Text that the program must print.")
    command: str | None = Field(None, description="Run this in the project instead of its entry point.")
    max_iterations: int = Field(5, ge=1, le=1000, description="The first draft, plus repairs by the model.")
    max_tokens: int = Field(2_000_000, ge=1, le=10**12, description="For the whole run. A cached token is a tenth.")
    review: bool = Field(False, description="Pause after the plan until it is approved, edited or rejected.")
    use_model: bool = Field(True, description="When false, only lessons and rules repair.")
    without: list[Mechanism] = Field([], description="Mechanisms of the adaptive strategy to switch off.")
    candidates: int = Field(
        1, ge=1, le=20, description="Up to this many independent first drafts. At 1, a built-in model gets more."
    )
    require: Required | None = Field(
        None,
        description="The run fails when its assurance is lower. By default 'partial' for new behaviour, else 'ran'.",
    )
    kind: KindName | None = Field(None, description="Overrides the planner's, or what is detected in a folder.")
    migrate_tests: bool = Field(False, description="Rules may make mechanical migrations in the user's tests.")
    accept: list[str] = Field(
        [], exclude_if=lambda names: not names, description="Tests that an audited change may break or drop."
    )
    search_seconds: float = Field(180, gt=0, le=10**6, description="For all trial runs under older releases.")

    @property
    def policy(self) -> Policy:
        return policy_of(self.strategy, self.oracle, tuple(self.without))


class Endpoint(BaseModel):
    """Where a model is served. It says where the key is found, and never holds the key."""

    base_url: str | None = None
    """None for the model that SAGE serves itself."""
    provider: str = "openai"
    """Whose API it speaks. Any compatible endpoint speaks OpenAI's."""
    model: str | None = None
    key_variable: str | None = None
    key_file: str | None = None
    """The .env file that holds `key_variable`, when the shell's value is not the one to send."""

    @property
    def needs_no_download(self) -> bool:
        return bool(self.base_url or (self.model or "").lower().endswith(".gguf"))


class Settings(BaseModel):
    """The host's side of a run."""

    endpoint: Endpoint = Endpoint()
    role_models: dict[Role, str] = {}
    strong_endpoint: Endpoint | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    reasoning_effort: ReasoningEffort | None = None
    request_timeout: float = Field(1800, gt=0, le=10**6)
    isolation: Isolation | None = None
    """None picks the best that works."""
    python: str | None = None
    timeout: float = Field(60.0, gt=0, le=10**6)
    timeout_is_given: bool = False
    """Then it is for a whole execution. Otherwise it starts again whenever the user's own tests make progress."""
    memory_mb: int = Field(4096, ge=32)
    max_processes: int = Field(256, ge=4)
    max_file_mb: int = Field(1024, ge=1)
    allow_network: bool = False
    allow_build: bool = False
    allow_sources: bool = False
    sourcing: Sourcing = Sourcing()
    """Read from the project when the run starts."""
    chromium: str | None = None
    """The browser for a web page's checks. None looks on PATH."""
    pass_env: list[str] = []
    output_dir: str | None = None
    source_dir: str | None = None
    apply: bool = False
    branch: str | None = None
    branch_base: str | None = None
    """The commit that the project's files were found to match, where the branch starts."""

    @model_validator(mode="before")
    @classmethod
    def _noting_a_given_timeout(cls, fields: Any) -> Any:
        return {"timeout_is_given": "timeout" in fields, **fields} if isinstance(fields, dict) else fields
