"""Having the coder write files: all of them in one reply, then only those missing or cut off."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile

from ..dependencies.needs import dependencies_of
from ..kinds.catalogue import KINDS
from ..llm.caller import TRIES, Caller, NoUsableReply
from ..llm.code_blocks import parse_files
from ..llm.prompt import Prompt
from ..llm.replacements import has_replacements
from ..llm.request import MOST_CHOICES, ModelRequest
from ..repair.edits import writable_path
from ..state.attempt import Attempt
from ..state.diagnosis import Failure
from ..state.paths import is_test_file, runs_tests
from ..state.profile import Profile
from ..state.project import Project
from ..state.replies import Edit, Plan
from ..state.spec import Spec
from ..state.trust import check_sage_table_kept
from ..workspace.files import ProjectFiles
from .briefs import draft_prompt, rewrite_prompt
from .context import BUDGET
from .desks import edits_at, to_edit
from .editing import LONGEST_FOR_A_SMALL_MODEL, LONGEST_WRITTEN_WHOLE, edit_prompt, edited, whole_file
from .function_briefs import REVISER, functions_prompt, revision_prompt
from .function_imports import with_mended_imports


@dataclass
class Drafter:
    caller: Caller
    spec: Spec
    temperature: float | None = None
    strong: bool = False
    replacing: Attempt | None = None
    """The failed attempt that new drafts are to take the place of."""
    warnings: list[str] = field(default_factory=list)
    tool_edits: dict[str, str] = field(default_factory=dict)
    """The new text of each file that `rewrite` had it change, where it made all of the change at once."""

    @property
    def profile(self) -> Profile:
        return self.caller.models.profile("coder", self.strong)

    def draft(self, given: ProjectFiles, notes: Sequence[str] = ()) -> Project:
        """A new project over the user's files in `given`."""
        return self.drafts(given, 1, notes)[0]

    def drafts(self, given: ProjectFiles, most: int, notes: Sequence[str] = ()) -> list[Project]:
        """At least one. The others come in the same reply, where the server can do that, and are kept only if whole."""
        plan = self.spec.plan
        assert plan is not None
        start = self.spec.kept.project if self.spec.kept else Project(entry_point=plan.entry_point)
        files = empty = given.of(start.model_copy(update={"base": given.project.base}))
        missing = planned = [path for path in self.spec.files_so_far if path not in start.files]
        others: list[ProjectFiles] = []
        most = min(most, MOST_CHOICES if plan.functions else self.profile.programs_at_once)
        fruitless = 0
        while (missing or files.project.files == start.files) and fruitless < TRIES:
            again = ["Your last reply lacked whole files: give each path, then its fenced block."] if fruitless else []
            request = self._request(self._prompt(plan, files, missing, [*notes, *again]), files, fruitless, missing)
            call, most = self.caller.ask(replace(request, choices=most)), 1
            others += [self._with_reply(empty, reply, False, planned) for reply in call.other_replies]
            by_tools = edits_at(self.caller.desk, files)
            files = self._with_reply(files.without(by_tools), call.reply, call.cut_off, missing, by_tools)
            if all(path not in files.project.files for path in missing):
                fruitless += 1
            missing = [path for path in missing if path not in files.project.files]
        written = [text for path, text in files.project.files.items() if text != start.files.get(path)]
        if plan.entry_point in missing or not any(map(str.strip, written)):
            lacking = ", ".join(missing) or "file"
            raise NoUsableReply(f"The coder was asked {TRIES} times, and never gave a whole {lacking}.")
        whole = [other for other in others if other.project.files.keys() >= set(planned)]
        return [self._finished(draft) for draft in (files, *whole)]

    def _prompt(self, plan: Plan, files: ProjectFiles, missing: list[str], notes: Sequence[str]) -> Prompt:
        prompt = draft_prompt(self.spec, plan, files.project.files, missing, notes)
        if not (self.spec.policy.tailors_prompts and self.profile.gets_short_jobs):
            return prompt
        if plan.functions and self.replacing:
            return revision_prompt(self.spec, self.replacing, files, notes)
        if plan.functions:
            return functions_prompt(self.spec, notes)
        return replace(prompt, instructions="short-coder")

    def _with_reply(
        self, files: ProjectFiles, reply: str, cut_off: bool, wanted: list[str], by_tools: Mapping[str, str] = {}
    ) -> ProjectFiles:
        is_only_words = by_tools and by_tools.keys() >= set(wanted)  # a snippet in them is no file
        texts = {**by_tools, **({} if is_only_words else parse_files(reply, wanted, cut_off))}
        written = self._with_new_files(files, texts, wanted)
        if cut_off:
            return written
        # An empty marker of a package is not worth another call.
        return written.with_text({path: "" for path in wanted if path.endswith("__init__.py") and path not in written})

    def _finished(self, files: ProjectFiles) -> Project:
        if self.spec.functions and self.spec.policy.has_rules:
            files = with_mended_imports(files, self.spec.functions, self.replacing)
        files = files.updated(added=KINDS[self.spec.kind].packages(files))
        return dependencies_of(self._importable_by_tests(files), self.spec).settled()

    def rewrite(self, edit: Edit, files: ProjectFiles, failure: Failure | None, cause: str, change: list[Edit]) -> str:
        """One file of a `change`. A coder that takes to its tools makes all of the change at once."""
        text = files.text(edit.path) if edit.path in files else ""
        if self.tool_edits and (edit.path in self.tool_edits or text):
            return self.tool_edits.get(edit.path, text)
        if self.spec.policy.corrects_replies and (self.profile.has_tools or len(text) > LONGEST_FOR_A_SMALL_MODEL):
            later = list(takewhile(lambda other: other.path != edit.path, reversed(change)))[::-1]
            others = [other for other in later if other.instruction and not other.find]
            return self._edit(edit.path, files, edit_prompt(self.spec, edit, others, files, failure, cause))
        prompt = rewrite_prompt(self.spec, edit, files, failure, cause)
        for tried in range(TRIES):
            asking = prompt.plus("Your last reply lacked the whole file in a fenced block.") if tried else prompt
            call = self.caller.ask(self._request(asking, files, tried, [edit.path]))
            if self.spec.policy.corrects_replies and text and has_replacements(call.reply):
                with suppress(ValueError):
                    return edited(call, edit.path, files, may_shrink=True)[edit.path]
            elif whole := whole_file(call, edit.path):
                return whole
        raise NoUsableReply(f"The coder was asked {TRIES} times, and never gave a whole {edit.path}.")

    def _edit(self, path: str, files: ProjectFiles, prompt: Prompt) -> str:
        """A coder that has seen all of a file, and been warned, may shrink it."""
        asking = self._request(prompt, files, 0)
        for tried in range(TRIES):
            call = self.caller.ask(asking)
            by_tools = edits_at(self.caller.desk, files)
            self.tool_edits |= by_tools
            text = by_tools.get(path, files.text(path) if path in files else "")
            if by_tools and not has_replacements(call.reply) and (path in by_tools or text):
                return text
            may_shrink = len(text) <= (BUDGET if tried else LONGEST_WRITTEN_WHOLE)
            try:
                texts = edited(call, path, files.with_text(by_tools), may_shrink)
            except ValueError as error:
                problem = str(error)
            else:
                self.tool_edits |= texts if by_tools or len(texts) > 1 else {}
                return texts[path]
            complaint = f"Nothing of your last reply was applied: {problem}\nGive every block again."
            asking = self.caller.again(self._request(prompt, files, tried + 1), complaint)
        raise NoUsableReply(f"The coder was asked {TRIES} times, and never gave a usable edit: {problem}")

    def _request(self, prompt: Prompt, files: ProjectFiles, failures: int, whole: Sequence[str] = ()) -> ModelRequest:
        return ModelRequest(
            "coder",
            prompt,
            temperature=0.7 if failures and self.spec.policy.escalates else self.temperature,
            strong=self.strong,
            wanted_files=tuple(whole) if self.spec.policy.corrects_replies and not self.spec.kept else (),
            explains_first=prompt.instructions == REVISER,
            desk=to_edit(files, self.spec),
        )

    def _with_new_files(self, files: ProjectFiles, written: dict[str, str], wanted: list[str]) -> ProjectFiles:
        outputs = {criterion.subject for criterion in self.spec.criteria if criterion.kind == "file"}
        for name, text in written.items():
            try:
                path = writable_path(name, files, self.spec.for_first_draft())
                check_sage_table_kept(path, "", text)
            except ValueError as error:
                self.warnings.append(f"A file in the coder's reply was ignored: {error}.")
                continue
            is_not_source = path in outputs or path.lower() in ("requirements.txt", "readme.md")
            is_blank_program = path == files.project.entry_point and not text.strip()
            is_kept = self.spec.kept and path in self.spec.kept.project.files
            if (is_kept or (path not in files and (path in wanted or not is_not_source))) and not is_blank_program:
                files = files.with_text({path: text})
        return files

    def _importable_by_tests(self, files: ProjectFiles) -> ProjectFiles:
        """Plain `pytest` puts a folder on the path only when it holds a conftest.py."""
        if not runs_tests(self.spec.command) or "conftest.py" in files or not any(map(is_test_file, files)):
            return files
        return files.with_text({"conftest.py": "# Lets pytest import the project from this folder.\n"})
