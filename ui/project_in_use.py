"""The screenshot and the notebook that using a project left. Its program could have written anything to either."""

import base64
from typing import Annotated

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, ValidationError

from ..runs.wording import use_of
from ..state.attempt import Attempt
from ..workspace.files import Bodies
from .markup import block, label, notice, put, show_source, tag
from .previews import show_picture

_MOST_CELLS, _MOST_OUTPUTS, _MOST_IMAGES = 200, 20, 40


def _joined(text: object) -> object:
    """A notebook holds each text either whole or as a list of lines."""
    return "".join(map(str, text)) if isinstance(text, list) else text


_Text = Annotated[str, BeforeValidator(_joined)]


class _Data(BaseModel):
    """The only forms of an output that are read. HTML, Markdown, SVG and scripts are not among them."""

    text: _Text = Field(default="", validation_alias="text/plain")
    image: _Text = Field(default="", validation_alias=AliasChoices("image/png", "image/jpeg"))


class _Output(BaseModel):
    text: _Text = ""
    data: _Data = _Data()
    ename: str = ""
    evalue: str = ""


class _Cell(BaseModel):
    cell_type: str
    source: _Text = ""
    outputs: list[_Output] = []


class _Notebook(BaseModel):
    cells: list[_Cell]


def show_use(attempt: Attempt, bodies: Bodies) -> None:
    """Its checks and transcript are plain HTML, and are among the panels."""
    use = use_of(attempt)
    if use and use.screenshot:
        put(label("Screenshot"))
        show_picture(bodies.get(use.screenshot.digest))
    if use and use.notebook:
        put(label("Notebook"))
        show_notebook(bodies.get(use.notebook.digest))


def show_notebook(body: bytes) -> None:
    try:
        cells = _Notebook.model_validate_json(body).cells
    except ValidationError:
        put(notice("This notebook is damaged, and cannot be shown.", "setback"))
        return
    images = 0
    for number, cell in enumerate(cells[:_MOST_CELLS], 1):
        put(tag("small.muted", f"Cell {number}"))
        show_source("cell.py" if cell.cell_type == "code" else "cell.txt", cell.source)
        for output in cell.outputs[:_MOST_OUTPUTS]:
            if output.data.image and images < _MOST_IMAGES:
                images += 1
                show_picture(_decoded(output.data.image))
            else:
                _show_text(output)
        if len(cell.outputs) > _MOST_OUTPUTS:
            put(tag("p.muted", f"This cell has {len(cell.outputs):,} outputs in all."))
    if len(cells) > _MOST_CELLS:
        put(tag("p.muted", f"There are {len(cells):,} cells in all."))


def _show_text(output: _Output) -> None:
    if output.ename:
        put(block(f"{output.ename}: {output.evalue}"))
    elif text := output.text or output.data.text:
        put(block(text))
    else:
        put(tag("p.muted", "An output with no plain text is left out."))


def _decoded(image: str) -> bytes:
    try:
        return base64.b64decode(image)
    except ValueError:
        return b""
