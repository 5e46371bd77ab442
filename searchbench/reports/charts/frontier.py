"""Quality against tokens, with the systems that no other beats on both."""

from collections.abc import Sequence
from typing import NamedTuple

from searchbench.reports.charts.axes import Plot, metric_scale, token_scale
from searchbench.reports.charts.canvas import LINE, WIDTH, Chart, Series, fitted, text_width
from searchbench.reports.charts.lines import direction
from searchbench.reports.wording import figure
from searchbench.scoring.metrics.catalogue import lower_is_better

_MOST_NAMED = 10
_NUMBER_SPACING = 15


class Point(NamedTuple):
    name: str
    tokens: float
    score: float


def unbeaten(points: Sequence[Point], metric: str) -> list[Point]:
    """List, cheapest first, the points that are better than every cheaper one."""
    sign = -1 if lower_is_better(metric) else 1
    best: list[Point] = []
    for point in sorted(points, key=lambda point: (point.tokens, -sign * point.score)):
        if not best or sign * point.score > sign * best[-1].score:
            best.append(point)
    return best


def frontier_chart(metric: str, across: str, points: Sequence[Point]) -> Chart:
    caption = f"{metric}; {direction(metric)}. Highlighted: those that no other beats on both."
    chart = Chart("Quality against tokens", caption)
    chart.bottom += 6
    scores, tokens = [point.score for point in points], token_scale([point.tokens for point in points])
    plot = Plot(chart, metric_scale(metric, min(scores), max(scores)))
    places = {point: (plot.x(tokens.share(point.tokens)), plot.y(point.score)) for point in points}
    best = unbeaten(points, metric)
    chart.curve([places[point] for point in best], Series("", None))
    for point in sorted(points, key=best.__contains__):
        style, (x, y) = "unbeaten" if point in best else "neutral", places[point]
        chart.add(
            "circle", f"mark dot {style}", f"{point.name}: {_figures(metric, point)}", cx=x, cy=y, r=4.5
        )
    plot.scale_across(tokens, across)
    named = sorted(points, key=lambda point: point.tokens) if len(points) <= _MOST_NAMED else best
    _name_points(chart, metric, {point: places[point] for point in named[-_MOST_NAMED:]})
    return chart


def _figures(metric: str, point: Point) -> str:
    return f"{figure(metric, point.score)} at {figure('tokens', point.tokens)}"


def _name_points(chart: Chart, metric: str, places: dict[Point, tuple[float, float]]) -> None:
    """Number the points and name them below the plot. Points that nearly touch share a number."""
    spots: dict[tuple[float, float], list[Point]] = {}
    for point, (x, y) in places.items():
        near = (spot for spot in spots if max(abs(spot[0] - x), abs(spot[1] - y)) < _NUMBER_SPACING)
        spots.setdefault(next(near, (x, y)), []).append(point)
    for number, ((x, y), together) in enumerate(spots.items(), 1):
        chart.text(x, y - 8, str(number), "heading halo", "middle")
        for point in together:
            figures, baseline = _figures(metric, point), chart.bottom + 13
            chart.text(14, baseline, str(number), "heading", "end")
            chart.text(22, baseline, fitted(point.name, WIDTH - 30 - text_width(figures)), hint=point.name)
            chart.text(WIDTH, baseline, figures, "muted", "end")
            chart.bottom += LINE + 2
