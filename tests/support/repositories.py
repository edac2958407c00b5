"""Real git repositories."""

import subprocess

from . import write


def git(folder, *words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *identity, *words], cwd=folder).decode()


def committed(folder, files):
    folder = write(folder, files)
    for words in (["init", "-q", "-b", "main"], ["add", "."], ["commit", "-qm", "Start"]):
        git(folder, *words)
    return folder
