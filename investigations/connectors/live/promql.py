"""Reads an alert's expression, and writes the pieces of queries."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

import promql_parser as ast

# Also bounds how deep the parser recurses.
MAX_EXPRESSION = 4000
_COMPARISONS = {">", ">=", "<", "<=", "==", "!="}


@dataclass(frozen=True)
class Expression:
    # What the alert measures: the expression without its threshold and side conditions.
    signal: str
    metrics: tuple[str, ...]
    # The labels that it groups by or selects one value of.
    labels: tuple[str, ...]


def read_expression(text: str | None) -> Expression | None:
    """None if it is not PromQL."""
    if not text or len(text) > MAX_EXPRESSION:
        return None
    try:
        tree = ast.parse(text)
    except ValueError:
        return None
    metrics: list[str] = []
    labels: list[str] = []

    def visit(node: ast.Expr) -> None:
        if isinstance(node, ast.MatrixSelector):
            node = node.vector_selector
        if isinstance(node, ast.VectorSelector):
            exact = {each.name: each.value for each in node.matchers.matchers if each.op == ast.MatchOp.Equal}
            metrics.append(exact.pop("__name__", node.name or ""))
            labels.extend(exact)
        elif isinstance(node, ast.AggregateExpr) and node.modifier:
            labels.extend(node.modifier.labels if node.modifier.type == ast.AggModifierType.By else ())

    ast.walk(tree, visit)
    return Expression(
        signal=" ".join(line.strip() for line in _measured(tree).prettify().splitlines()),
        metrics=tuple(dict.fromkeys(filter(None, metrics))),
        labels=tuple(dict.fromkeys(label for label in labels if label != "le" and is_name(label))),
    )


def _measured(node: ast.Expr) -> ast.Expr:
    if isinstance(node, ast.ParenExpr):
        return _measured(node.expr)
    if isinstance(node, ast.BinaryExpr):
        if str(node.op) in _COMPARISONS:
            return _measured(node.rhs if _is_constant(node.lhs) else node.lhs)
        # An `or` of two conditions, as in a burn-rate alert; not one that supplies a default value.
        if str(node.op) in ("and", "unless") or (str(node.op) == "or" and _is_condition(node.lhs)):
            return _measured(node.lhs)
    return node


def _is_condition(node: ast.Expr) -> bool:
    if isinstance(node, ast.ParenExpr):
        return _is_condition(node.expr)
    return isinstance(node, ast.BinaryExpr) and str(node.op) in {*_COMPARISONS, "and", "or", "unless"}


def _is_constant(node: ast.Expr) -> bool:
    if isinstance(node, ast.ParenExpr | ast.UnaryExpr):
        return _is_constant(node.expr)
    if isinstance(node, ast.BinaryExpr):
        return _is_constant(node.lhs) and _is_constant(node.rhs)
    return isinstance(node, ast.NumberLiteral)


def is_name(text: str) -> bool:
    """Whether a metric or label can be written without quotes."""
    return re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", text) is not None


def check_label(text: str) -> None:
    if not is_name(text):
        raise ValueError("A label's name has only letters, digits and underscores.")


def quoted(value: str) -> str:
    """A string literal of PromQL, LogQL or TraceQL."""
    return json.dumps(value, ensure_ascii=False)


def one_of(label: str, values: Iterable[str]) -> str:
    escaped = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", value) for value in values)
    return f"{label}=~{quoted('|'.join(escaped))}"
