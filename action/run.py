"""The last step of action.yml: runs SAGE, fills the job's summary and sets the step's outputs."""

import json
import os
import secrets
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

_GIVES_A_MODEL = ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "GEMINI_API_KEY")
_NAMES_A_MODEL = ("--base-url", "--model")


def arguments(reports: Path) -> list[str]:
    task, branch = os.environ["INPUT_TASK"], os.environ["INPUT_BRANCH"]
    if task not in ("check", "audit", "fix", "upgrade"):
        raise ValueError(f"task must be check, audit, fix or upgrade, not {task!r}")
    given = shlex.split(os.environ["INPUT_ARGS"])
    words = [task, str(Path(os.environ["INPUT_PATH"]).absolute()), *given]
    if task == "audit":
        words += _about_the_change(reports)
    has_endpoint = any(map(os.environ.get, _GIVES_A_MODEL))
    if task != "check" and not has_endpoint and not any(word.startswith(_NAMES_A_MODEL) for word in given):
        words.append("--no-model")  # or every job would download gigabytes
    return [*words, f"--branch={branch}"] if branch else words


def _about_the_change(reports: Path) -> list[str]:
    """The claim goes in a file, since it is a stranger's text and could pass for a flag or a path."""
    target, claim = os.environ.get("GITHUB_BASE_REF"), os.environ.get("INPUT_CLAIM", "").strip()
    since = os.environ.get("INPUT_SINCE") or (f"origin/{target}" if target else "")
    if not since:
        raise ValueError("outside a pull request, audit needs the input since")
    (reports / "claim.txt").write_text(claim, encoding="utf-8")
    return [f"--since={since}", *([f"--file={reports / 'claim.txt'}"] if claim else [])]


def run_sage(words: list[str], reports: Path) -> int:
    flags = ["--json", f"--junit={reports / 'junit.xml'}", f"--summary={reports / 'summary.md'}"]
    # A .env in the checkout may be a stranger's, and could send the code to an endpoint of theirs.
    environment = os.environ | {"SAGE_DOTENV": os.environ.get("SAGE_DOTENV") or os.devnull}
    # The runner obeys log lines that start with two colons, and the program's output is in the log.
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    with (reports / "result.json").open("wb") as result:
        command = [sys.executable, "-P", "-m", "sagecode.cli", *words, *flags]
        code = subprocess.run(command, stdout=result, stderr=sys.stdout, env=environment).returncode
    print(f"::{token}::", flush=True)
    return code


def hand_over(reports: Path) -> None:
    """A flag that SAGE does not know leaves no result, and no summary."""
    result = json.loads((reports / "result.json").read_bytes() or b"{}")
    outputs = {
        "status": result.get("status", "failed"),
        "assurance": result.get("assurance", "none"),
        "branch": result.get("branch", ""),
        "pins": " ".join(result.get("pins", [])),
        "reports": str(reports),
    }
    with Path(os.environ["GITHUB_OUTPUT"]).open("a", encoding="utf-8") as file:
        file.writelines(f"{name}={' '.join(value.splitlines())}\n" for name, value in outputs.items())
    summary = reports / "summary.md"
    with Path(os.environ["GITHUB_STEP_SUMMARY"]).open("ab") as file:
        file.write(summary.read_bytes() if summary.exists() else b"## SAGE: No verdict\n\nThe log says why.\n")


def main() -> int:
    reports = Path(tempfile.mkdtemp(prefix="sage-reports-", dir=os.environ["RUNNER_TEMP"]))
    try:
        words = arguments(reports)
    except ValueError as error:
        print(f"::error::The action's inputs cannot be used: {error}.")
        return 2
    code = run_sage(words, reports)
    hand_over(reports)
    return code


if __name__ == "__main__":
    sys.exit(main())
