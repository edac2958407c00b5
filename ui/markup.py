"""The app's HTML. Every string that is not `Html` is escaped, and only `rendered` reads Markdown."""

import html
import os
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import PurePosixPath

import streamlit as st
from markdown_it import MarkdownIt

from ..state.errors import sentence_for
from ..state.text import shorten, visible, without_colours
from .field_names import in_the_apps_words

MOST_CHARACTERS = 60_000
_LANGUAGES = {".py": "python", ".json": "json", ".toml": "toml", ".yaml": "yaml", ".yml": "yaml", ".sql": "sql"}


class Html(str):
    """Markup that `tag` built."""


def tag(name: str, *children: object, class_if: Mapping[str, bool] | None = None, **attributes: object) -> Html:
    """`name` may carry classes, as in "div.card.bad". An underscore in an attribute's name stands for a hyphen."""
    element, *classes = name.split(".")
    classes += [optional for optional, applies in (class_if or {}).items() if applies]
    if any(classes):
        attributes["class"] = " ".join(filter(None, classes))
    opening = "".join(f' {key.replace("_", "-")}="{html.escape(str(value))}"' for key, value in attributes.items())
    inner = "".join(child if isinstance(child, Html) else html.escape(visible(str(child))) for child in children)
    return Html(f"<{element}{opening}>{inner}</{element}>")


def put(*parts: object) -> None:
    st.html(tag("div.sage", *parts))


def heading(title: str, lead: str) -> None:
    put(tag("h1", title), tag("p.lead", lead))


def label(text: str) -> Html:
    return tag("h3", text)


def notice(text: str, tone: str = "plain") -> Html:
    return tag(f"div.notice.{tone}", text, role="alert" if tone == "bad" else "status")


def bullets(items: Iterable[object], style: str = "") -> Html:
    return tag(f"ul.{style}", *(tag("li", item) for item in items))


def chips(items: Iterable[str]) -> Html:
    return tag("div.chips", *(tag("code", item) for item in items))


def table(header: Sequence[str], rows: Iterable[Sequence[object]], style: str = "") -> Html:
    head = tag("thead", tag("tr", *(tag("th", cell) for cell in header)))
    body = tag("tbody", *(tag("tr", *(tag("td", cell) for cell in row)) for row in rows))
    return tag(f"div.table.{style}", tag("table", head, body))


def block(text: str, style: str = "") -> Html:
    return tag(f"div.block.{style}", tag("pre", shorten(without_colours(text).rstrip(), MOST_CHARACTERS)))


def rendered(markdown: str) -> Html:
    """SAGE's own Markdown. It can have no link, image or HTML, whatever it quotes."""
    parser = MarkdownIt("zero").enable(["heading", "list", "table", "backticks", "emphasis", "escape"])
    return tag("div.summary", Html(parser.render(markdown)))


def diff_block(changes: str) -> Html:
    def kind(line: str) -> str:
        if line.startswith(("--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null")):
            return "file"
        return {"+": "added", "-": "removed", "@": "hunk"}.get(line[:1], "")

    lines = shorten(changes, MOST_CHARACTERS).rstrip("\n").split("\n")
    return tag("div.block.diff", tag("pre", *(tag(f"span.{kind(line)}", line + "\n") for line in lines)))


def show_source(path: str, text: str) -> None:
    language = _LANGUAGES.get(PurePosixPath(path).suffix.lower())
    st.code(visible(shorten(text, MOST_CHARACTERS)), language, line_numbers=True)


@contextmanager
def errors_as_sentences() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if os.environ.get("SAGE_DEBUG"):
            traceback.print_exc()
        put(notice(in_the_apps_words(sentence_for(error)), "bad"))
