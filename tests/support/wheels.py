"""Small wheels, and a package index in a folder."""

import io
import tarfile
import zipfile

from . import write


def wheel_of(name, version, files, requires=()):
    """As {file name: bytes}. The same arguments give the same bytes."""
    info = f"{name}-{version}.dist-info"
    needs = "".join(f"Requires-Dist: {text}\n" for text in requires)
    files = files | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in files)
    with zipfile.ZipFile(body := io.BytesIO(), "w") as archive:
        for path, text in files.items():
            archive.writestr(zipfile.ZipInfo(path), text)
    return {f"{name}-{version}-py3-none-any.whl": body.getvalue()}


def archive_of(name, version, files, requires=(), tools=(), first="", makes=None):
    """A source archive, as {file name: bytes}. Its backend runs `first`, and makes the wheel of these or `makes`."""
    ((wheel, content),) = (makes or wheel_of(name, version, files, requires)).items()
    backend = f"{first}\ndef build_wheel(to, *a, **k):\n    open(to + '/{wheel}', 'wb').write({content!r})\n"
    sources = {
        "backend.py": f"{backend}    return {wheel!r}",
        "pyproject.toml": f"[build-system]\nrequires = {list(tools)}\nbuild-backend = 'backend'\nbackend-path = ['.']",
    }
    with tarfile.open(fileobj=(body := io.BytesIO()), mode="w:gz") as archive:
        for path, text in (files | sources).items():
            entry = tarfile.TarInfo(f"{name}-{version}/{path}")
            entry.size = len(text.encode())
            archive.addfile(entry, io.BytesIO(text.encode()))
    return {f"{name}-{version}.tar.gz": body.getvalue()}


def index_of(folder, wheels):
    for name in {file.partition("-")[0] for file in wheels}:
        own = {file: body for file, body in wheels.items() if file.startswith(f"{name}-")}
        write(folder / name, own | {"index.html": "".join(f'<a href="{file}">{file}</a>' for file in own)})
    return folder
