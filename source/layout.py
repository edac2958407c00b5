"""Brackets and commas for code that is put in a new place."""

from collections.abc import Sequence

import libcst as cst

_BINDS_TIGHTLY = (
    cst.Attribute,
    cst.Await,
    cst.BinaryOperation,
    cst.BooleanOperation,
    cst.Call,
    cst.Comparison,
    cst.ComparisonTarget,
    cst.IfExp,
    cst.StarredElement,
    cst.Subscript,
    cst.UnaryOperation,
)
_OPERATIONS = (cst.Await, cst.BinaryOperation, cst.BooleanOperation, cst.Comparison, cst.IfExp, cst.UnaryOperation)
_NEVER_BARE = (cst.GeneratorExp, cst.NamedExpr, cst.Tuple, cst.Yield)


def fitted(value: cst.BaseExpression, parent: cst.CSTNode | None) -> cst.BaseExpression:
    """In brackets, if `parent` would otherwise take only a part of it."""
    is_loose = isinstance(value, (*_OPERATIONS, cst.Lambda)) and isinstance(parent, _BINDS_TIGHTLY)
    if isinstance(parent, cst.Comparison | cst.ComparisonTarget) and isinstance(value, cst.BinaryOperation):
        is_loose = False
    is_number_with_member = isinstance(value, cst.Integer) and isinstance(parent, cst.Attribute)
    if not value.lpar and (is_loose or is_number_with_member or isinstance(value, _NEVER_BARE)):
        return bracketed(value)
    return value


def bracketed(value: cst.BaseExpression) -> cst.BaseExpression:
    return value.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


def keyword_argument(name: str, value: cst.BaseExpression) -> cst.Arg:
    tight = cst.SimpleWhitespace("")
    return cst.Arg(value, cst.Name(name), cst.AssignEqual(tight, tight))


def with_arguments(call: cst.Call, arguments: Sequence[cst.Arg]) -> cst.Call:
    """Laid out as the call is. Each of its own arguments keeps the comment on its line."""
    if not arguments:
        return call.with_changes(args=[], whitespace_before_args=cst.SimpleWhitespace(""))
    last = call.args[-1] if call.args else cst.Arg(cst.Name("_"))
    between = _gap_after(call.args[-2]) if len(call.args) > 1 else call.whitespace_before_args
    if not isinstance(between, cst.ParenthesizedWhitespace):
        between = cst.SimpleWhitespace(" ")
    laid_out = []
    for argument in arguments[:-1]:
        if _gap_after(argument) is _gap_after(last) or not isinstance(argument.comma, cst.Comma):
            comma = cst.Comma(whitespace_after=_with_comment(between, argument))
            argument = argument.with_changes(comma=comma, whitespace_after_arg=cst.SimpleWhitespace(""))
        laid_out.append(argument)
    laid_out.append(_ending_like(arguments[-1], last))
    if len(laid_out) > 1:
        laid_out = [argument.with_changes(value=fitted(argument.value, argument)) for argument in laid_out]
    return call.with_changes(args=laid_out)


def _ending_like(argument: cst.Arg, last: cst.Arg) -> cst.Arg:
    if argument.comma is last.comma and _gap_after(argument) is _gap_after(last):
        return argument
    gap = _with_comment(_gap_after(last), argument)
    if isinstance(last.comma, cst.Comma):
        return argument.with_changes(comma=cst.Comma(whitespace_after=gap))
    return argument.with_changes(comma=cst.MaybeSentinel.DEFAULT, whitespace_after_arg=gap)


def _gap_after(argument: cst.Arg) -> cst.BaseParenthesizableWhitespace:
    has_own_gap = not argument.whitespace_after_arg.empty
    if isinstance(argument.comma, cst.Comma) and not has_own_gap:
        return argument.comma.whitespace_after
    return argument.whitespace_after_arg


def _with_comment(gap: cst.BaseParenthesizableWhitespace, argument: cst.Arg) -> cst.BaseParenthesizableWhitespace:
    """`gap`, with the argument's own comment in place of any other."""
    own = _gap_after(argument)
    commented = own if isinstance(own, cst.ParenthesizedWhitespace) and own.first_line.comment else None
    if not isinstance(gap, cst.ParenthesizedWhitespace):
        return commented or gap.deep_clone()
    return gap.with_changes(first_line=commented.first_line if commented else cst.TrailingWhitespace(), empty_lines=[])
