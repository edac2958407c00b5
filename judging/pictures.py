"""The images that an attempt made and the pages that it showed. None may be blank, and the judge looks at them."""

import base64
import io
import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from ..state.attempt import Attempt
from ..state.check import Check, Criterion
from ..state.execution import Execution
from ..state.paths import is_test_file
from ..state.project import StoredFile
from ..workspace.files import ProjectFiles
from .monitor import Monitor

if TYPE_CHECKING:
    from PIL.Image import Image

SCREENSHOT = "its screenshot"
_RASTER_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")
_MOST_OPENED = 50
_SIDE_OF_AN_ICON = 32
_LONGEST_SIDE_SHOWN = 1280


def with_pictures(attempt: Attempt, runs: Sequence[Execution], files: ProjectFiles, monitor: Monitor) -> Attempt:
    """A change answers only for what it makes otherwise than before."""
    before = monitor.earlier[0].execution if monitor.spec.job.changes_behaviour else None
    old = dict(_pictures_of(before, files, monitor)) if before else {}
    made = {name: file for run in runs for name, file in _pictures_of(run, files, monitor) if old.get(name) != file}
    pictures = dict(list(made.items())[:_MOST_OPENED])
    empty = [name for run in runs for name in run.empty_charts if not (before and name in before.empty_charts)]
    faults = dict.fromkeys(empty, "it has axes, and no data on them")
    for name, file in pictures.items():
        if name != SCREENSHOT and _is_blank(files.bodies.get(file.digest)):
            faults[name] = "it is blank"
    checks = [
        Check(criterion=Criterion(kind="picture", subject=name, disputable=True), met=False, detail=fault)
        for name, fault in faults.items()
    ]
    return attempt.model_copy(update={"pictures": pictures, "checks": [*attempt.checks, *checks[:5]]})


def _pictures_of(run: Execution, files: ProjectFiles, monitor: Monitor) -> Iterator[tuple[str, StoredFile]]:
    is_only_a_test_run = run.tests and not (monitor.spec.adds_tests or run.use)
    for path, file in run.written.items():
        if path.lower().endswith(_RASTER_SUFFIXES) and not is_test_file(path) and not is_only_a_test_run:
            yield path, file
    if run.use and run.use.screenshot:
        yield SCREENSHOT, run.use.screenshot
    if run.use and run.use.notebook:
        with suppress(ValueError, LookupError, TypeError, AttributeError):  # the program could have written anything
            for number, cell in enumerate(json.loads(files.bodies.get(run.use.notebook.digest))["cells"], 1):
                shown = filter(None, (output.get("data", {}).get("image/png") for output in cell.get("outputs", [])))
                for place, body in enumerate((base64.b64decode("".join(text)) for text in shown), 1):
                    stored = StoredFile(digest=monitor.executor.keep(body), size=len(body))
                    yield f"picture {place} of cell {number}", stored


def _on_white(body: bytes) -> "Image | None":
    from PIL import Image

    with suppress(Exception), warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
        image = Image.open(io.BytesIO(body), formats=["PNG", "JPEG", "GIF", "WEBP", "BMP"])
        if image.mode.startswith(("I", "F")):  # their values do not fit a byte
            return None
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert("RGB")
    return None


def _is_blank(body: bytes) -> bool:
    """All white or all black. Any other single colour was chosen, so it may be the result."""
    image = _on_white(body)
    colours = image.getcolors(1) if image and min(image.size) > _SIDE_OF_AN_ICON else None
    return bool(colours and colours[0][1] in ((0, 0, 0), (255, 255, 255)))


def as_data_url(body: bytes) -> str | None:
    if (image := _on_white(body)) is None:
        return None
    image.thumbnail((_LONGEST_SIDE_SHOWN, _LONGEST_SIDE_SHOWN))
    image.quantize().save(png := io.BytesIO(), "PNG", optimize=True)
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
