"""A real Ray cluster on loopback: a head that runs nothing, and two workers that share no SAGE_HOME.

It runs as a script, through Ray's own helper for local clusters: `ray start` joins a second node only over
a real interface.
"""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import psutil

from support import REPOSITORY, free_port, missing

VARIABLES = {
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "none",  # or Ray reports that its reports are off
    # Despite its name, this is what keeps Ray on 127.0.0.1 on any system.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # With these set, Ray has no reason to ask a cloud's metadata service about TPUs.
    **dict.fromkeys(["TPU_ACCELERATOR_TYPE", "TPU_NAME", "TPU_TOPOLOGY"], "none"),
    "TPU_WORKER_ID": "0",
}


class Cluster:
    def __enter__(self):
        if find_spec("ray") is None:
            missing("the extra 'cluster' is not installed")
        self._folder = Path(tempfile.mkdtemp(prefix="ray-"))  # short, because it holds Unix sockets
        # Without this file Ray asks cloud metadata services where it runs, even with usage statistics off.
        (self._folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        # A worker gets neither the endpoint's key nor the database's URL from its own environment.
        withheld = ("SAGE_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "RAY_")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(withheld)}
        variables = inherited | VARIABLES | dict.fromkeys(["HOME", "RAY_TMPDIR"], self._folder)
        variables["SAGE_CACHE"] = os.environ["SAGE_CACHE"]
        variables["PYTHONPATH"] = str(REPOSITORY / "tests")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._owner = subprocess.Popen([sys.executable, __file__], env=variables, cwd=self._folder, **pipes)
        self.address = next((line.split()[1] for line in self._owner.stdout if line.startswith("ready ")), None)
        assert self.address, "Ray did not start"
        return self

    def __exit__(self, *error):
        self.kill(psutil.Process(self._owner.pid))
        self._owner.communicate()
        shutil.rmtree(self._folder, ignore_errors=True)

    def node_of(self, pid):
        """The raylet above a worker's process."""
        return next(process for process in psutil.Process(pid).parents() if process.ppid() == self._owner.pid)

    def kill(self, node):
        """As if its machine had lost power."""
        for process in [node, *node.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def serve():
    from ray import cluster_utils

    cluster = cluster_utils.Cluster()
    common = {"node_ip_address": "127.0.0.1", "object_store_memory": 80_000_000, "num_gpus": 0}
    common |= {"include_dashboard": False, "include_log_monitor": False, "dashboard_agent_listen_port": 0}
    cluster.add_node(num_cpus=0, gcs_server_port=free_port(), no_monitor=True, **common)
    for name in ("first", "second"):
        os.environ["SAGE_HOME"] = str(Path.cwd() / name)
        cluster.add_node(num_cpus=1, **common)
    print("ready", cluster.address, flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    serve()
