"""A failure for lack of an environment variable, which no repair could supply."""

import re

from ..state.attempt import Attempt
from ..state.diagnosis import Failure
from ..state.execution import Crash
from ..state.options import Settings
from ..state.paths import is_test_file
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .stand_ins import mentions

_READ_WITH_NO_DEFAULT = re.compile(r"""(?:(\w+)\s*=\s*)?(?:os\.)?(?:getenv|environ\.get)\(\s*["'](\w+)["']\s*\)""")
_NAMED_AS_A_VARIABLE = re.compile(r"""["']([A-Z][A-Z0-9]*_[A-Z0-9_]+)["']""")


def missing_setting(attempt: Attempt, failure: Failure, files: ProjectFiles, spec: Spec, settings: Settings) -> str:
    """Its name, if the run failed for one that it was not given."""
    if attempt.stage != "run" or attempt.execution is None:
        return ""
    examples = [one.name for one in spec.manual.settings if not (settings.allow_network and one.leads_outside)]
    given = {*settings.pass_env, *examples}
    if attempt.crash and attempt.crash.exception:
        names = _crashed_for(attempt.crash, failure, files)
    else:
        names = _complained_of(failure, attempt.execution.stderr, files) if failure.kind == "exit" else []
    return next((name for name in names if name not in given), "")


def _crashed_for(crash: Crash, failure: Failure, files: ProjectFiles) -> list[str]:
    """One that `os.environ` lacks, or that the failing file reads with no default and the failure points to."""
    reads_environ = any(frame.path.endswith(("/os.py", "<frozen os>")) for frame in crash.frames[-1:])
    if crash.exception == "KeyError" and reads_environ:
        return re.findall(r"'([^']+)'", crash.message)[:1]
    names = []
    for target, name in _READ_WITH_NO_DEFAULT.findall(files.text(failure.frames[-1].path) if failure.frames else ""):
        is_none = "None" in crash.message and re.search(rf"\b{target or name}\b", failure.source_line)
        if name in crash.message or is_none:
            names.append(name)
    return names


def _complained_of(failure: Failure, stderr: str, files: ProjectFiles) -> list[str]:
    """Those that its last words name, and that source which reads the environment spells out."""
    last_words = "\n".join([failure.summary, *stderr.strip().splitlines()[-2:]])
    sources = [files.text(path) for path in files.python if not is_test_file(path)]
    readers = "\n".join(source for source in sources if "environ" in source or "getenv" in source)
    names = [*(name for _, name in _READ_WITH_NO_DEFAULT.findall(readers)), *_NAMED_AS_A_VARIABLE.findall(readers)]
    return [name for name in names if mentions(last_words, name)]
