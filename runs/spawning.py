"""Starting the process for a run. Nothing slow is imported here, so it can load while its caller does."""

import os
import subprocess
import sys

# Imports make many lasting objects, and no garbage.
PROGRAM = f"import gc; gc.set_threshold(400_000); from {__package__}.background_main import main; main()"


def spawn() -> subprocess.Popen[bytes]:
    """It waits to read what it is to do, and ends if its input closes first."""
    return subprocess.Popen(
        [sys.executable, "-P", "-c", PROGRAM],  # -P keeps a stranger's modules in the working folder off the path
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={"PYDANTIC_DISABLE_PLUGINS": "1", **os.environ},
        start_new_session=True,
    )
