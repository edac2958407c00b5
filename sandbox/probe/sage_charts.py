"""Notes each matplotlib figure that is saved with axes and nothing on them."""

from __future__ import annotations

import functools
import math
import os
import sys
from contextlib import suppress

import sage_records as records

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from typing import Any


def _is_empty(axes: Any) -> bool:
    has_data = any(map(math.isfinite, axes.dataLim.extents))
    return axes.name != "3d" and not (has_data or axes.texts or axes.tables or axes.artists or axes.patches)


def install() -> None:
    canvas = sys.modules["matplotlib.backend_bases"].FigureCanvasBase
    print_figure = canvas.print_figure

    @functools.wraps(print_figure)
    def print_and_look(self: Any, filename: Any, *arguments: Any, **keywords: Any) -> Any:
        with suppress(Exception):
            figure = self.figure
            is_empty = figure.axes and all(map(_is_empty, figure.axes)) and not (figure.artists or figure.images)
            if is_empty and "PYTEST_CURRENT_TEST" not in os.environ:
                name = os.fspath(filename) if isinstance(filename, (str, os.PathLike)) else "a chart"
                records.append("charts.jsonl", {"name": name})
        return print_figure(self, filename, *arguments, **keywords)

    canvas.print_figure = print_and_look
