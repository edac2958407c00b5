"""Carrying out one turn's tool calls, in order. A call that fails gives its reason as its result."""

from dataclasses import dataclass, replace

from pydantic import ValidationError

from ..dependencies.locks.installing import environment_for
from ..dependencies.needs import dependencies_of, likely_needed
from ..judging.monitor import Monitor
from ..llm import tool_schemas as tools
from ..llm.structured import describe_invalid
from ..masking.mask import Mask
from ..repair.edits import writable_path
from ..repair.matching import replaced
from ..repair.users_data import check_data_kept
from ..state.call import ToolCall
from ..state.conversation import Desk
from ..state.errors import InputError
from ..state.project import Environment, digest_of
from ..state.requirements import merged
from ..state.text import is_binary, shorten, with_lf, without_colours
from ..workspace.files import Bodies, ProjectFiles, check_encodable
from .copies import Copy
from .libraries import Libraries
from .reading import located, read, search

_ROOM_FOR_OUTPUT = 16_000


@dataclass
class Workbench:
    desk: Desk
    bodies: Bodies
    monitor: Monitor
    mask: Mask

    @property
    def files(self) -> ProjectFiles:
        return ProjectFiles(self.desk.project, self.bodies)

    def result_of(self, call: ToolCall) -> str:
        is_isolated = self.monitor.executor.environments.isolation != "none"
        if call.name not in tools.offered(is_isolated, self.desk.may_edit):
            return f"Error: you have no tool {call.name}."
        try:
            return self._use(tools.TOOLS[call.name].model_validate_json(call.arguments or "{}"))
        except ValidationError as error:
            return f"Error: {describe_invalid(error)}."
        except (ValueError, InputError) as error:
            return f"Error: {str(error).rstrip('.')}."

    def _use(self, tool: tools.Tool) -> str:
        copy = Copy(self.files, self.mask)
        match tool:
            case tools.Read():
                return read(*located(tool.path, copy, self._libraries), tool.lines)
            case tools.Search():
                return search(*located(tool.path, copy, self._libraries), tool.text)
            case tools.Run():
                return self._run(tool, copy)
            case tools.Edit():
                return self._edit(tool)
            case tools.Write():
                return self._write(tool.path, self._as_meant(tool.content))
        return "Noted."

    def _environment(self) -> Environment:
        """What the copy now needs, so that an edit of its requirements counts."""
        spec, environments = self.monitor.spec, self.monitor.executor.environments
        project = dependencies_of(self.files, spec).settled()
        if spec.job.from_scratch:
            wanted = merged([*likely_needed(self.files, spec), "pytest"], project.requirements, [])
            project = project.model_copy(update={"requirements": wanted})
        environment = environment_for(dependencies_of(self.files.of(project), spec), environments)
        if environment.error:
            raise ValueError(f"its requirements do not install: {shorten(environment.error, 1000)}")
        return environment

    def _libraries(self) -> Libraries:
        return Libraries.of(self._environment(), self.monitor.executor.environments)

    def _run(self, tool: tools.Run, copy: Copy) -> str:
        environment = self.desk.old if tool.old else self._environment()
        if environment is None:
            raise ValueError("no older releases are known to work")
        usual = self.monitor.program(self.files, environment.python)
        program = replace(usual, files={**usual.files, **copy.to_run()}, command=tool.command, pytest_options="")
        executor = self.monitor.executor.for_tools()
        executor = replace(executor, keep=digest_of, settings=executor.settings.model_copy(update={"pass_env": []}))
        ran = executor.execute(program, environment)
        ending = f"It was stopped at {ran.limit}." if ran.limit else f"Exit code {ran.exit_code}."
        return f"{shorten(without_colours(ran.stdout + ran.stderr).strip(), _ROOM_FOR_OUTPUT)}\n{ending}".strip()

    def _edit(self, tool: tools.Edit) -> str:
        path, find, new = tool.path.removeprefix("./"), self._as_meant(tool.find), self._as_meant(tool.replace)
        if path not in self.files or not find:
            raise ValueError("find is empty" if path in self.files else f"there is no {path}")
        text = self.files.text(path)
        # What it cannot see, it cannot find either.
        if with_lf(tool.find) in text and with_lf(tool.find) not in self.mask.hide(text):
            raise ValueError(f"{path} does not hold that text")
        if tool.all and find in text:
            self._write(path, text.replace(find, new))
            return f"Replaced {text.count(find)}."
        return self._write(path, replaced(path, text, find, new))

    def _write(self, name: str, text: str) -> str:
        """The finished draft or repair passes the same guards again, and others."""
        files, spec = self.files, self.monitor.spec
        path = writable_path(name, files, spec)
        if path in files.stored and is_binary(files[path]):
            raise ValueError(f"{path} is not a text file")
        check_data_kept([path], files, spec)
        check_encodable(path, text, files)
        self.desk = self.desk.model_copy(update={"project": files.with_text({path: text}).project})
        return "Done."

    def _as_meant(self, text: str) -> str:
        return self.mask.restore(with_lf(text))
