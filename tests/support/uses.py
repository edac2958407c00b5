"""Runs whose kind leaves a given Use, so that what shows one is tested apart from any real kind."""

from sagecode.kinds.catalogue import KINDS
from sagecode.kinds.kind import Kind
from sagecode.state.execution import SmokeCheck, Use
from sagecode.state.project import StoredFile
from support.scripted import code, plan

REMEDY = "It needs a private loopback; install bubblewrap."


class Leaving(Kind):
    def __init__(self, passed=(), failed=(), transcript="", **bodies):
        self.smoke = [SmokeCheck(name=name, passed=True) for name in passed]
        self.smoke += [SmokeCheck(name=name, passed=False, detail="it answered 500") for name in failed]
        self.transcript, self.bodies = transcript, bodies

    def run(self, tryout):
        put = tryout.files.bodies.put
        kept = {name: StoredFile(digest=put(body), size=len(body)) for name, body in self.bodies.items()}
        use = Use(checks=self.smoke, transcript=self.transcript, **kept)
        exit_code = 0 if all(check.passed for check in self.smoke) else 1
        return tryout.execute().model_copy(update={"use": use, "exit_code": exit_code})

    def usage(self, files, use):
        return [f"serve {files.project.entry_point}", f"# it {use.checks[0].name}"]


class Impossible(Kind):
    def obstacle(self, settings, isolation):
        return REMEDY


def builder(sage, endpoint, monkeypatch):
    """What it returns builds a project that is planned as a service, with `kind` in that kind's place."""

    def build(kind, *flags):
        monkeypatch.setitem(KINDS, "service", kind)
        endpoint.script(planner=plan() | {"kind": "service"}, coder=code("print('a log line')"))
        return sage("run", "Serve items.", "--without", "tests", "--max-iterations", 1, "--json", *flags)

    return build
