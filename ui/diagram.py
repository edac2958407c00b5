"""The compiled graph as SVG. Nodes and edges come from the graph; this file says only where they go."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ..graph.build import graph
from .markup import Html, tag

Point = tuple[float, float]
START, END = "__start__", "__end__"
_GRAPH = graph.get_graph()

# An automatic layout draws the many ways of giving up as boldly as the loop, and needs twice the height.
_PLACES: dict[str, tuple[Point, str]] = {
    "review": ((62, 44), "your approval"),
    "planner": ((212, 44), "goal to plan"),
    START: ((362, 44), ""),
    "intake": ((512, 44), "folder to project"),
    "questions": ((62, 132), "your answers"),
    "tester": ((212, 132), "goal to tests"),
    "coder": ((362, 132), "Execute"),
    "sandbox": ((512, 132), "environment"),
    "tools": ((62, 224), "read, run, edit"),
    "feedback": ((212, 224), "Plan a fix"),
    "analyser": ((362, 224), "Analyse"),
    "validator": ((512, 224), "Monitor"),
    "challenger": ((212, 312), "planted faults"),
    "confirm": ((362, 312), "clean run"),
    "judge": ((512, 312), "program or test?"),
    "upgrader": ((512, 396), "newer releases"),
    "knowledge": ((362, 396), "Knowledge"),
    "deliver": ((212, 396), "hand over"),
    END: ((62, 396), ""),
}
_ROLES = ("Monitor", "Analyse", "Plan a fix", "Execute", "Knowledge")
# These edges are rare and cross others, so each is shown only once it has been taken.
_DETOURS: dict[tuple[str, str], list[Point]] = {
    ("planner", "confirm"): [(170, 70), (126, 114), (126, 352), (326, 352), (326, 338)],
    ("review", "confirm"): [(4, 52), (1, 52), (1, 358), (336, 358), (336, 338)],
    ("questions", "review"): [(62, 106), (62, 70)],
    ("questions", "coder"): [(100, 158), (100, 176), (330, 176), (330, 158)],
    ("tester", "challenger"): [(154, 148), (147, 148), (147, 302), (154, 302)],
    ("challenger", "tester"): [(154, 320), (133, 320), (133, 124), (154, 124)],
    ("challenger", "analyser"): [(256, 286), (318, 250)],
    ("judge", "challenger"): [(486, 338), (486, 348), (250, 348), (250, 338)],
    ("tester", "confirm"): [(154, 140), (140, 140), (140, 346), (316, 346), (316, 338)],
    ("tester", "sandbox"): [(250, 106), (250, 94), (480, 94), (480, 106)],
    ("tester", "analyser"): [(256, 158), (326, 198)],
    ("tester", "judge"): [(226, 158), (226, 186), (449, 186), (449, 260), (480, 286)],
    ("coder", "tester"): [(304, 117), (270, 117)],
    ("coder", "confirm"): [(404, 158), (437, 182), (437, 262), (404, 286)],
    ("validator", "planner"): [(570, 224), (586, 224), (586, 4), (212, 4), (212, 18)],
    ("validator", "tester"): [(478, 198), (478, 170), (252, 170), (252, 158)],
    ("validator", "upgrader"): [(570, 238), (580, 238), (580, 388), (570, 388)],
    ("validator", "deliver"): [(466, 250), (437, 276), (437, 354), (240, 354), (240, 370)],
    ("analyser", "deliver"): [(314, 250), (287, 280), (287, 350), (254, 370)],
    ("upgrader", "sandbox"): [(570, 406), (593, 406), (593, 132), (570, 132)],
    ("upgrader", "confirm"): [(466, 370), (416, 338)],
    ("judge", "coder"): [(470, 286), (443, 262), (443, 182), (412, 158)],
    ("judge", "tester"): [(462, 286), (431, 260), (431, 178), (240, 178), (240, 158)],
    ("feedback", "feedback"): [(176, 250), (176, 276), (212, 276), (212, 250)],
    ("feedback", "judge"): [(250, 250), (250, 268), (470, 268), (490, 286)],
    ("confirm", "coder"): [(310, 288), (293, 268), (293, 180), (312, 156)],
    ("confirm", "tester"): [(306, 298), (281, 274), (281, 174), (264, 156)],
    ("confirm", "review"): [(346, 338), (346, 362), (3, 362), (3, 60), (6, 60)],
    ("confirm", "judge"): [(420, 329), (454, 329)],
    ("confirm", "confirm"): [(396, 338), (396, 358), (436, 358), (410, 338)],
}


def draw(path: Sequence[str], tone: str = "plain", busy: bool = False) -> Html:
    """`path` is the nodes visited so far. The last is lit, and pulses if it is `busy`."""
    edges = [(edge.source, edge.target) for edge in _GRAPH.edges]
    visited = [START, *path]
    lit, latest_move = visited[-1], tuple(visited[-2:])
    if lit == "deliver" and not busy:
        visited.append(END)
    counts = Counter(pairwise(visited))
    styles = dict.fromkeys(visited, "seen")
    styles[lit] = f"lit.{tone}.busy" if busy else f"lit.{tone}"
    straight = set(edges) - _DETOURS.keys()
    parts = []
    for edge in sorted(edges, key=lambda edge: counts[edge]):
        parts.append(_edge(edge, counts[edge], latest=edge == latest_move, two_way=edge[::-1] in straight))
    parts += [_node(name, styles.get(name, "")) for name in _GRAPH.nodes]
    return tag("svg.graph", *parts, viewBox="0 -6 598 432", role="img", aria_label=f"The graph, at {lit.strip('_')}")


def _half_size(name: str) -> Point:
    return (30, 14) if name in (START, END) else (56, 24)


def _node(name: str, style: str) -> Html:
    ((x, y), caption), (wide, high) = _PLACES[name], _half_size(name)
    box = tag("rect", x=x - wide, y=y - high, width=2 * wide, height=2 * high, rx=10 if caption else high)
    if not caption:
        return tag(f"g.node.{style}", box, tag("text.caption", name.strip("_"), x=x, y=y + 4), data_node=name)
    below = tag("text.role" if caption in _ROLES else "text.caption", caption, x=x, y=y + 15)
    return tag(f"g.node.{style}", box, tag("text.name", name, x=x, y=y - 3), below, data_node=name)


def _edge(edge: tuple[str, str], count: int, latest: bool, two_way: bool) -> Html:
    points = _DETOURS.get(edge) or _straight(*edge, aside=11 if two_way else 0)
    (x0, y0), (x1, y1) = points[-2:]
    angle = math.degrees(math.atan2(y1 - y0, x1 - x0))
    parts = [
        tag("polyline", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points)),
        tag("path", d="M1,0 L-8,-4.5 L-8,4.5 Z", transform=f"translate({x1:.1f} {y1:.1f}) rotate({angle:.0f})"),
    ]
    if count:
        (x0, y0), (x1, y1) = max(pairwise(points), key=lambda ends: math.dist(*ends))
        x, y = round(x0 + (x1 - x0) * 0.33, 1), round(y0 + (y1 - y0) * 0.33, 1)
        parts += [tag("circle", cx=x, cy=y, r=9.5), tag("text", count, x=x, y=y + 4.2)]
    marks = {"taken": count > 0, "latest": latest, "rare": edge in _DETOURS or "tools" in edge}
    return tag("g.edge", *parts, class_if=marks, data_edge="-".join(edge))


def _straight(source: str, target: str, aside: float) -> list[Point]:
    """From border to border, moved `aside` so that it does not hide the edge that runs the other way."""
    (x0, y0), (x1, y1) = _PLACES[source][0], _PLACES[target][0]
    length = math.dist((x0, y0), (x1, y1))
    dx, dy = (x1 - x0) / length, (y1 - y0) / length

    def border(name: str, way: int) -> Point:
        (x, y), (wide, high) = _PLACES[name][0], _half_size(name)
        x_off, y_off = -dy * aside, dx * aside
        sides = ((wide, x_off, dx * way), (high, y_off, dy * way))
        reach = min((math.copysign(half + 2, slope) - off) / slope for half, off, slope in sides if slope)
        return x + x_off + dx * way * reach, y + y_off + dy * way * reach

    return [border(source, 1), border(target, -1)]
