"""Figures and verdicts in words, the same in every kind of report."""

import shlex

from searchbench.scoring.metrics.catalogue import is_rate, lower_is_better
from searchbench.scoring.results import Comparison, MeanChange, Ratio

UNKNOWN = "-"

_DECIMALS = {"fpr": 4}


def figure(metric: str, value: float | None, sign: str = "") -> str:
    """Format a value. With `sign="+"` it is a difference, which for a rate is in points."""
    if value is None:
        return UNKNOWN
    if is_rate(metric):
        return f"{value * 100:{sign}z.1f}" + ("" if sign else "%")
    if "tokens" in metric:
        return f"{value:{sign}z,.0f}"
    return f"{value:{sign}z.{_DECIMALS.get(metric, 2 if lower_is_better(metric) else 3)}f}"


def change(metric: str, difference: MeanChange | None) -> str:
    if difference is None:
        return UNKNOWN
    bounds = ", ".join(figure(metric, bound, "+") for bound in difference["interval"] or ())
    return figure(metric, difference["mean"], "+") + (f" [{bounds}]" if bounds else "")


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def times(ratio: float | None) -> str:
    return UNKNOWN if ratio is None else f"x{ratio:.2f}"


def token_change(ratio: Ratio | None) -> str:
    if ratio is None:
        return UNKNOWN
    bounds = ", ".join(f"{bound:.2f}" for bound in ratio["interval"] or ())
    return times(ratio["ratio"]) + (f" [{bounds}]" if bounds else "")


def difference(metric: str | None, comparison: Comparison) -> str:
    """Format a metric's difference, or give "" if the metric was not compared."""
    if metric == "tokens":
        return token_change(comparison["token_ratio"])
    differences = comparison["differences"]
    return change(metric, differences[metric]) if metric and metric in differences else ""


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def is_measured(comparison: Comparison) -> bool:
    """Whether a verdict rests on its figures, rather than on runs that failed or have no score."""
    return comparison["reading"]["name"] not in ("invalid", "always-failed", "not-judged")


def reason(comparison: Comparison, comparisons: int) -> str:
    """Give a verdict's reason and its p, which is corrected if it is one of several comparisons."""
    p = f" ({'corrected ' * (comparisons > 1)}{p_value(comparison['p'])})"
    return f"{comparison['reason']}{p if is_measured(comparison) else ''}."


def verdict(comparison: Comparison, comparisons: int) -> str:
    names = f"{comparison['challenger']} against {comparison['incumbent']}"
    return f"{comparison['verdict'].upper()}: {names}: {reason(comparison, comparisons)}"


def command(*words: object) -> str:
    return shlex.join(["searchbench", *map(str, words)])


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"
