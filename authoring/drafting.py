"""Having the coder write files: all of them in one reply, then only those missing or cut off."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..dependencies.programs import with_requirements
from ..judging.oracle import runs_tests
from ..llm.caller import TRIES, Caller, NoUsableReply
from ..llm.code_blocks import parse_files
from ..llm.request import ModelRequest
from ..repair.edits import writable_path
from ..state.paths import is_test_file
from ..state.project import Project
from ..state.replies import Edit
from ..state.run import RunState
from ..workspace.files import Bodies, ProjectFiles
from .briefs import draft_prompt, rewrite_prompt


@dataclass
class Drafter:
    caller: Caller
    state: RunState
    bodies: Bodies
    temperature: float | None = None
    strong: bool = False
    warnings: list[str] = field(default_factory=list)

    def draft(self, notes: Sequence[str] = ()) -> Project:
        assert self.state.plan is not None
        plan = self.state.plan
        project = Project(base=self.state.project.base, entry_point=plan.entry_point)
        missing = [file.path for file in plan.files]
        fruitless = 0
        while missing and fruitless < TRIES:
            again = ["Your last reply lacked whole files: give each path, then its fenced block."] * bool(fruitless)
            prompt = draft_prompt(self.state, project.files, missing, [*notes, *again])
            call = self.caller.ask(
                ModelRequest("coder", prompt, temperature=self._temperature(fruitless), strong=self.strong)
            )
            project = self._with_new_files(project, parse_files(call.reply, missing, call.cut_off), missing)
            # An empty marker of a package is not worth another call.
            left = [path for path in missing if path not in project.files]
            markers = {path: "" for path in left if path.endswith("__init__.py") and not call.cut_off}
            project = project.model_copy(update={"files": project.files | markers})
            fruitless += len(left) == len(missing)
            missing = [path for path in left if path not in markers]
        if plan.entry_point in missing or not any(text.strip() for text in project.files.values()):
            raise NoUsableReply(f"The coder was asked {TRIES} times, and never gave a whole {', '.join(missing)}.")
        self.warnings += [f"The coder never wrote {path}, which the plan lists." for path in missing]
        return with_requirements(self._importable_by_tests(project), self.state, self.bodies)

    def rewrite(self, edit: Edit, files: ProjectFiles) -> str:
        cause = self.state.repair.result.root_cause if self.state.repair else ""
        prompt = rewrite_prompt(self.state, edit, files, cause)
        for tried in range(TRIES):
            asking = prompt.plus("Your last reply lacked the whole file in a fenced block.") if tried else prompt
            call = self.caller.ask(
                ModelRequest("coder", asking, temperature=self._temperature(tried), strong=self.strong)
            )
            written = parse_files(call.reply, [edit.path], call.cut_off)
            if text := next((text for path, text in written.items() if path.removeprefix("./") == edit.path), None):
                return text
        raise NoUsableReply(f"The coder was asked {TRIES} times, and never gave a whole {edit.path}.")

    def _temperature(self, failures: int) -> float | None:
        return 0.7 if failures and self.state.options.uses("stalls") else self.temperature

    def _with_new_files(self, project: Project, written: dict[str, str], wanted: list[str]) -> Project:
        outputs = {criterion.subject for criterion in self.state.criteria if criterion.kind == "file"}
        for name, text in written.items():
            try:
                path = writable_path(name, ProjectFiles(project, self.bodies), self.state)
            except ValueError as error:
                self.warnings.append(f"A file in the coder's reply was ignored: {error}.")
                continue
            unasked_extra = path not in wanted and (
                path in outputs or path.lower() in ("requirements.txt", "readme.md")
            )
            is_blank_program = path == project.entry_point and not text.strip()
            if path not in project.files and not unasked_extra and not is_blank_program:
                project = project.model_copy(update={"files": project.files | {path: text}})
        return project

    def _importable_by_tests(self, project: Project) -> Project:
        """Plain `pytest` puts a folder on the path only when it holds a conftest.py."""
        files = ProjectFiles(project, self.bodies)
        if not runs_tests(self.state.command) or "conftest.py" in files or not any(map(is_test_file, files)):
            return project
        marker = {"conftest.py": "# Lets pytest import the project from this folder.\n"}
        return project.model_copy(update={"files": project.files | marker})
