"""Running the README's commands, in one shell, as their reader would."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..kinds.catalogue import kind_of
from ..kinds.program import usage_of
from ..sandbox.executor import Probe
from ..state.attempt import Attempt
from ..state.check import Check, Criterion
from ..state.execution import Execution
from ..state.manual import DOTENV_EXAMPLE, Example
from ..state.spec import Spec
from ..state.text import shorten, without_colours
from ..workspace.files import ProjectFiles
from ..workspace.readme import COPY_SETTINGS, LOAD_SETTINGS, dotenv_example
from .monitor import Monitor
from .outside import leaves_its_service_uncalled, needs_no_bare_run

_ENDED = "the example ended with"
_NO_SUCH_COMMAND = 127
_ONE_LINE = rf"""eval {{line}} > ~/output 2>&1; code=$?
head -c 2000 ~/output; [ $(wc -c < ~/output) -le 2000 ] || echo ' [...]'
printf '\n{_ENDED} %d\n' $code"""
# To curl, a refusal is a reply like any other.
_STRICTLY = r"""set -o pipefail; exec 2>&1; printf 'fail-with-body\nsilent\nshow-error\n' > ~/.curlrc"""
_SERVING = """({start}) > ~/server.log 2>&1 &
server=$!
until (: < /dev/tcp/127.0.0.1/{port}) 2> /dev/null; do
  kill -0 $server 2> /dev/null || {{ cat ~/server.log; exit 1; }}
  sleep 0.05
done"""


@dataclass(frozen=True)
class Session:
    examples: list[Example]
    execution: Execution


def run_lines(
    lines: Sequence[str], attempt: Attempt, files: ProjectFiles, monitor: Monitor, probe: Probe = "off"
) -> Session | None:
    """After the lines that load its settings and start its server. None where they cannot be run safely."""
    spec, executor = monitor.spec, monitor.executor
    port = kind_of(spec).port(attempt.use)
    # Outside bubblewrap, that port may be a server of the user's.
    is_unsafe = attempt.live or executor.has_network or (port and executor.environments.isolation != "bubblewrap")
    if not lines or is_unsafe or needs_no_bare_run(files, spec):
        return None
    program, script = monitor.program(files, attempt.environment.python), [_STRICTLY]
    if settings := spec.manual.settings:
        example = {DOTENV_EXAMPLE: dotenv_example(settings).encode()}
        program = replace(program, files={**program.files, **example})
        # Its reader puts the address of their own database there.
        databases = [f'echo "{one.name}=${one.name}" >> .env' for one in settings if one.is_postgres]
        unset = f"unset {' '.join(one.name for one in settings)}"
        script += ["rm -f .env", COPY_SETTINGS, *databases, unset, LOAD_SETTINGS]
    if port:
        script.append(_SERVING.format(start=usage_of(files, attempt.use, spec)[0], port=port))
    script += [_ONE_LINE.format(line=shlex.quote(line)) for line in lines]
    command = shlex.join(["bash", "-c", "\n".join(script)])
    execution = executor.execute(replace(program, command=command), attempt.environment, probe)
    *ended, unended = re.split(rf"\n{_ENDED} (\d+)\n", without_colours(execution.stdout))
    outputs, codes = [*ended[::2], f"{unended}\n{execution.limit}"], [*map(int, ended[1::2]), None]
    examples = [
        Example(command=line, output=output.strip("\n").rstrip(), exit_code=code)
        for line, output, code in zip(lines, outputs, codes, strict=False)
    ]
    return Session([*examples, *(Example(command=line) for line in lines[len(examples) :])], execution)


def standing_examples(spec: Spec) -> list[str]:
    """Without those that the judge found mistaken."""
    withdrawn = {ruling.check for ruling in spec.suite.standing_rulings if ruling.outcome == "withdrawn"}
    return [line for line in kind_of(spec).fit(spec.manual.examples) if str(_criterion(line, spec)) not in withdrawn]


def run_readme(attempt: Attempt, files: ProjectFiles, monitor: Monitor, probe: Probe = "off") -> Session | None:
    spec = monitor.spec
    lines = kind_of(spec).session(usage_of(files, attempt.use, spec), standing_examples(spec))
    return run_lines(lines, attempt, files, monitor, probe)


def checks_of(session: Session, files: ProjectFiles, spec: Spec) -> list[Check]:
    """Up to the first that fails, on which the later ones may rest. One may fail for want of a service or a tool."""
    checks: list[Check] = []
    for example in session.examples:
        is_met = example.exit_code == 0
        if not is_met and (example.exit_code == _NO_SUCH_COMMAND or leaves_its_service_uncalled(files, spec)):
            continue
        ending = "it never ended" if example.exit_code is None else f"exit code {example.exit_code}"
        detail = "" if is_met else f"{ending}: {shorten(' '.join(example.output.split()), 500)}"
        before = [f"$ {one.command}\n{shorten(one.output, 400)}" for one in session.examples[: len(checks)]]
        evidence = "" if is_met else "\n".join([*before, f"$ {example.command}\n{example.output}\n({ending})"])
        checks.append(Check(criterion=_criterion(example.command, spec), met=is_met, detail=detail, evidence=evidence))
        if not is_met:
            break
    return checks


def _criterion(line: str, spec: Spec) -> Criterion:
    """SAGE's own lines are not open to dispute, and an earlier delivery's are the user's by now."""
    if line not in spec.manual.examples:
        return Criterion(kind="example", subject=line, source="smoke")
    is_earlier = line in spec.earlier_manual.examples
    return Criterion(kind="example", subject=line, source="user" if is_earlier else "generated", disputable=True)
