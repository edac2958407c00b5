"""Projects with a lock, made by the real uv."""

import subprocess
import tomllib

from uv import find_uv_bin

from support import write


def uv(folder, *arguments):
    return subprocess.run([find_uv_bin(), *arguments], cwd=folder, capture_output=True, text=True, check=False)


def pyproject(requirements, python=">=3.11"):
    return f'[project]\nname = "shop"\nversion = "1"\nrequires-python = "{python}"\ndependencies = {requirements!r}\n'


def locked_project(requirements, releases, files, python=">=3.11"):
    folder = write("shop", {"pyproject.toml": pyproject(requirements, python), **files})
    made = uv(folder, "lock", *(f"--upgrade-package={release}" for release in releases))
    assert made.returncode == 0, made.stderr
    return folder


def locked(folder):
    packages = tomllib.loads((folder / "uv.lock").read_text())["package"]
    return {package["name"]: package["version"] for package in packages}
