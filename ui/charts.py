"""A benchmark's charts, as Vega-Lite. Names enter only as data, which it draws as text."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from ..bench.report import Group, Report
from ..bench.statistics import Estimate
from ..bench.tables import percent

# Each is legible on a light page and on a dark one.
_COLOURS = ["#8a949c", "#56b4e9", "#2f7fd0", "#009e73", "#e69f00", "#cc79a7", "#d55e00", "#9b7be0", "#a8a432"]
_COLOURS += ["#2bb5b8", "#b0805a", "#ef6f8f", "#6fbf4a", "#c2455a"]
_RATE = {"type": "quantitative", "scale": {"domain": [0, 1]}, "title": None}
_PERCENT = {"format": "%", "values": [0, 0.25, 0.5, 0.75, 1], "grid": True}
_ROW_HEIGHT = 26


def pass_rates(report: Report) -> None:
    rates = {arm.arm: arm.pass_at_k[0].rate for arm in report.arms if arm.pass_at_k}
    _intervals(report, rates, _plot_height(report))


def group(report: Report, groups: Mapping[str, Group]) -> None:
    """One tier or kind of fault, by arm."""
    rates = {arm: found.rate for arm, found in groups.items() if found.rate}
    _intervals(report, rates, _ROW_HEIGHT * len(report.arms) + 35)


def iterations(report: Report) -> None:
    points = [{"arm": arm.arm, **point.model_dump()} for arm in report.arms for point in arm.by_iteration]
    encoding = {
        "x": {
            "field": "iterations",
            "type": "ordinal",
            "title": "Iterations",
            "axis": {"labelAngle": 0},
            "scale": {"paddingInner": 0.8, "paddingOuter": 0.1},
        },
        "xOffset": {"field": "arm", "sort": report.setup.arms},  # or arms with equal rates would hide each other
        "y": {"field": "rate", **_RATE, "axis": _PERCENT},
        "color": _colour(report) | {"legend": {"title": None, "orient": "right", "symbolLimit": 0}},
        "tooltip": [{"field": "arm"}, {"field": "iterations"}, {"field": "rate", "format": ".1%"}],
    }
    _draw(points, {"mark": {"type": "line", "point": True}, "encoding": encoding}, _plot_height(report))


def _plot_height(report: Report) -> int:
    return max(_ROW_HEIGHT * len(report.arms) + 80, 250)


def _colour(report: Report) -> dict[str, Any]:
    return {"field": "arm", "type": "nominal", "scale": {"domain": report.setup.arms, "range": _COLOURS}}


def _intervals(report: Report, rates: Mapping[str, Estimate], height: int) -> None:
    rows = [{"arm": arm, "pass@1": percent(rate), **rate.model_dump()} for arm, rate in rates.items()]
    shared = {
        "y": {
            "field": "arm",
            "type": "nominal",
            "title": None,
            "scale": {"domain": report.setup.arms},
            "axis": {"labelFlush": False},
        },
        "color": _colour(report) | {"legend": None},
        "tooltip": [{"field": "arm"}, {"field": "pass@1"}],
    }
    span = {"x": {"field": "low", **_RATE, "axis": _PERCENT}, "x2": {"field": "high"}}
    layers = [
        {"mark": {"type": "rule", "strokeWidth": 7, "strokeCap": "round", "opacity": 0.4}, "encoding": span},
        {"mark": {"type": "circle", "size": 150, "opacity": 1}, "encoding": {"x": {"field": "value", **_RATE}}},
    ]
    _draw(rows, {"encoding": shared, "layer": layers}, height)


def _draw(rows: Sequence[Mapping[str, object]], chart: dict[str, Any], height: int) -> None:
    style = {
        "config": {"axis": {"labelLimit": 190, "labelFontSize": 13, "labelFlush": False}, "legend": {"labelLimit": 190}}
    }
    if rows:
        st.vega_lite_chart(list(rows), chart | style, width="stretch", height=height)
