"""The choices that a Streamlit page offers, and how to make one.

A choice is sent as a browser sends it. AppTest's own setters want an option's Python value, which a page does not
show, and given its label they would apply the app's format_func twice.
"""

from __future__ import annotations

from collections import Counter
from importlib import import_module
from typing import Any, Iterator, NamedTuple

_BUTTONS = ("button", "download_button")


class Widget(NamedTuple):
    """Known by what a user sees, because its id can change with its data."""

    type: str
    label: str
    occurrence: int

    @property
    def name(self) -> str:
        return f"{self.type} {self.label!r}" if self.label else self.type


class Choice(NamedTuple):
    widget: Widget
    option: str
    """Empty for a click."""

    def __str__(self) -> str:
        return f"{self.widget.name} set to {self.option}" if self.option else f"{self.widget.name} clicked"


_PAGES = Widget("page", "", 0)


def shown_on(app: Any) -> list[str]:
    lines = []
    for element in _elements(app):
        if element.type not in ("empty", "space"):
            texts = [getattr(element.proto, field, "") for field in ("label", "body")]
            words = " ".join(text for text in texts if isinstance(text, str)).split()
            lines.append(f"[{element.type}] {' '.join(words)[:200]}".strip())
    return lines


def choices_on(app: Any) -> Iterator[tuple[int, Choice]]:
    """Each with its position among its widget's options."""
    for widget, element in _widgets(app).items():
        for position, option in enumerate(_options(element)):
            yield position, Choice(widget, option)
    for page in _pages(app):
        yield 0, Choice(_PAGES, page)


def choose(app: Any, choice: Choice, seconds: float) -> bool:
    """Whether the page offered it. The other widgets keep their values."""
    states = import_module("streamlit.proto.WidgetStates_pb2").WidgetStates()
    if choice.widget == _PAGES:
        if choice.option not in _pages(app):
            return False
        app._page_hash = _pages(app)[choice.option]
    else:
        widgets = _widgets(app)
        element = widgets.get(choice.widget)
        if element is None or choice.option not in _options(element):
            return False
        states.widgets.add(id=element.proto.id, **_options(element)[choice.option])
        if element.proto.form_id and element.type not in _BUTTONS:
            buttons = (other.proto for other in widgets.values() if other.type == "button")
            submit = next((button for button in buttons if button.form_id == element.proto.form_id), None)
            if submit is None:
                return False
            states.widgets.add(id=submit.id, trigger_value=True)
    app._run(states, timeout=seconds)
    return True


def _elements(app: Any) -> list[Any]:
    return [
        node for node in app._tree if not isinstance(node, import_module("streamlit.testing.v1.element_tree").Block)
    ]


def _widgets(app: Any) -> dict[Widget, Any]:
    widgets = {}
    counts: Counter[tuple[str, str]] = Counter()
    for element in _elements(app):
        if hasattr(element.proto, "form_id") and not getattr(element.proto, "disabled", False):
            look = (element.type, str(getattr(element.proto, "label", "")))
            widgets[Widget(*look, counts[look])] = element
            counts[look] += 1
    return widgets


def _pages(app: Any) -> dict[str, str]:
    pages = getattr(app, "_registered_pages", {})
    if len(pages) < 2:
        return {}
    return {repr(page.get("page_name") or page.get("script_path")): digest for digest, page in pages.items()}


def _options(element: Any) -> dict[str, dict[str, Any]]:
    """For each option, the fields of the WidgetState that selects it."""
    proto = element.proto
    if element.type in _BUTTONS:
        return {"": {"trigger_value": True}}
    if element.type in ("checkbox", "toggle"):
        return {"on": {"bool_value": True}, "off": {"bool_value": False}}
    if element.type in ("slider", "select_slider"):
        return _slider_positions(proto)
    if element.type in ("selectbox", "radio"):
        if _goes_by_label(proto):
            return {repr(label): {"string_value": label} for label in proto.options}
        return {repr(label): {"int_value": index} for index, label in enumerate(proto.options)}
    if element.type in ("multiselect", "button_group"):
        return _selections(element)
    return {}


def _goes_by_label(proto: Any) -> bool:
    """Older releases of Streamlit send an option's index."""
    return hasattr(proto, "raw_value") or hasattr(proto, "raw_values")


def _selections(element: Any) -> dict[str, dict[str, Any]]:
    labels = [label for label in element.options if isinstance(label, str)]
    selections = {repr(label): [index] for index, label in enumerate(labels)}
    if element.type == "multiselect":
        most = element.proto.max_selections or len(labels)
        selections = {"nothing": [], "as many as it takes": list(range(len(labels)))[:most], **selections}
    if not _goes_by_label(element.proto):
        return {name: {"int_array_value": {"data": indices}} for name, indices in selections.items()}
    return {
        name: {"string_array_value": {"data": [labels[index] for index in indices]}}
        for name, indices in selections.items()
    }


def _slider_positions(proto: Any) -> dict[str, dict[str, Any]]:
    field, low, high = "double_array_value", proto.min, proto.max
    if proto.options and _goes_by_label(proto):
        field, low, high = "string_array_value", proto.options[0], proto.options[-1]
    handles = len(proto.default)
    positions = {"its lowest": [low] * handles, "its highest": [high] * handles}
    if handles == 2:
        positions["its whole range"] = [low, high]
    return {name: {field: {"data": values}} for name, values in positions.items()}
