"""Mechanical mutants, by mutmut's operators."""

from collections.abc import Collection, Iterator

import libcst
from libcst.metadata import MetadataWrapper, PositionProvider
from mutmut.mutation.mutators import mutation_operators

from ..state.text import split_lines

# The others mostly crash the program, which any test notices, or reword a message, which no goal fixes.
_QUIET_FAULTS = {
    "number",
    "operator",
    "operator.unary",
    "keyword",
    "name",
    "assignment.augmented",
    "string.method.swap",
}


def mutated_lines(text: str, numbers: Collection[int]) -> Iterator[tuple[int, str]]:
    """A line's number and its new text, for faults in those lines."""
    try:
        wrapper = MetadataWrapper(libcst.parse_module(text))
    except libcst.ParserSyntaxError:
        return
    lines = split_lines(text)
    for node, place in wrapper.resolve(PositionProvider).items():
        number = place.start.line
        if number not in numbers or place.end.line != number:
            continue
        line = lines[number - 1]
        for kind, name, operator in mutation_operators:
            for mutated in operator(node) if name in _QUIET_FAULTS and isinstance(node, kind) else ():
                code = wrapper.module.code_for_node(mutated).strip()
                yield number, line[: place.start.column] + code + line[place.end.column :]
