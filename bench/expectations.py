"""What a task's program must do. None of this is ever shown to a model."""

import json
from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, NonNegativeInt, model_validator

from ..state.paths import RelativePath
from .matching import rows_in, tokens


def _has_a_value(line: str) -> str:
    if not tokens(line) or "\n" in line.strip():
        raise ValueError(f"{line!r} is not one line with a word or a number in it")
    return line


def _is_json(text: str) -> str:
    json.loads(text, parse_float=Decimal)
    return text


def _is_table(text: str) -> str:
    if not rows_in(text):
        raise ValueError("the table has no rows")
    return text


Line = Annotated[str, AfterValidator(_has_a_value)]
CsvText = Annotated[str, AfterValidator(_is_table)]
"""Text keeps the number of decimals that each value is checked to."""
Channel = Annotated[int, Field(ge=0, le=255)]


class Pixel(BaseModel, frozen=True, extra="forbid"):
    at: tuple[NonNegativeInt, NonNegativeInt]
    rgb: tuple[Channel, Channel, Channel]


class ExpectedFile(BaseModel, frozen=True, extra="forbid"):
    """With nothing stated, the file must not be empty, and must open as what its name says it is."""

    lines: list[Line] = []
    rows: CsvText | None = None
    sheets: dict[str, CsvText] = {}
    ordered: bool = False
    """Whether the order of `rows` and `sheets` counts below the header."""
    value: Annotated[str, AfterValidator(_is_json)] | None = None
    """JSON text."""
    queries: dict[str, CsvText] = {}
    size: tuple[int, int] | None = None
    pixels: list[Pixel] = []

    @model_validator(mode="after")
    def _is_of_one_format(self) -> Self:
        formats = (self.lines, self.rows, self.sheets, self.value, self.queries, self.size or self.pixels)
        if sum(map(bool, formats)) > 1:
            raise ValueError("a file takes only one of lines, rows, sheets, value, queries, and size or pixels")
        return self


class Checks(BaseModel, frozen=True, extra="forbid"):
    prints: list[Line] = []
    prints_exactly: list[Annotated[str, Field(pattern=r"\S")]] = []
    writes: dict[RelativePath, ExpectedFile] = {}
    modules: list[Annotated[RelativePath, Field(pattern=r"\.py$")]] = []
    """Source files that the program must load and use."""
    libraries: list[Annotated[str, Field(pattern=r"^\w+$")]] = []
    """By the names that they are imported under."""

    @model_validator(mode="after")
    def _checks_a_result(self) -> Self:
        if not (self.prints or self.prints_exactly or self.writes):
            raise ValueError("nothing is checked: give prints, prints_exactly or writes")
        return self


class HiddenTests(BaseModel, frozen=True):
    """Of one function in main.py."""

    function: str
    helpers: str
    """Code that runs first, since tests may use its imports and its other functions."""
    source: str
    """Defines `check(candidate)`, which raises if the function is wrong."""


ApplicationKind = Literal["cli", "interactive", "library", "service", "web", "dashboard", "notebook", "game"]


class ApplicationTests(BaseModel, frozen=True):
    """Of a whole project, which they use from outside it."""

    kind: ApplicationKind
    source: str
    """A pytest file, for the fixtures in bench/user/."""
