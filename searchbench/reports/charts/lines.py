"""Line charts: a metric over a sequence of bundles, and a share that climbs with tokens."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from searchbench.reports.charts.axes import Plot, linear_scale, metric_scale, percent, token_scale
from searchbench.reports.charts.canvas import Chart, Series, fitted
from searchbench.reports.wording import figure
from searchbench.scoring.metrics.catalogue import lower_is_better

_WIDEST_LABEL = 110


def direction(metric: str) -> str:
    return f"{'lower' if lower_is_better(metric) else 'higher'} is better"


def metric_chart(
    title: str,
    metric: str,
    labels: Sequence[str],
    series: Mapping[str, Sequence[float | None]],
    across: str = "in each bundle",
) -> Chart:
    """Draw a line for each of `series`, which has a value or None for each label."""
    chart = Chart(title, f"{metric} {across}; {direction(metric)}.")
    known = [value for values in series.values() for value in values if value is not None]
    plot = Plot(chart, metric_scale(metric, min([0, *known]), max([0, *known])))
    places = [(number + 0.5) / len(labels) for number in range(len(labels))]
    lines = [Series(name, number) for number, name in enumerate(series)]
    for line in lines:
        points = {
            (plot.x(place), plot.y(value)): f"{line.name}, {label}: {figure(metric, value)}"
            for place, label, value in zip(places, labels, series[line.name], strict=True)
            if value is not None
        }
        chart.curve(list(points), line)
        for (x, y), hint in points.items():
            chart.add("circle", f"mark dot {line.colour}", hint, cx=x, cy=y, r=4)
    plot.label_across([(at, fitted(label, _WIDEST_LABEL)) for at, label in zip(places, labels, strict=True)])
    chart.legend(lines, curves=True)
    return chart


def arrival_chart(
    title: str, caption: str, across: str, arrivals: Mapping[Series, Sequence[float | None]]
) -> Chart | None:
    """Draw the share of runs that have arrived. A run is its tokens on arrival, or None if it never did."""
    arrived = {series: sorted(at for at in runs if at is not None) for series, runs in arrivals.items()}
    if not any(arrived.values()):
        return None
    chart = Chart(title, caption)
    tokens = token_scale([at for each in arrived.values() for at in each])
    plot = Plot(chart, linear_scale(0, 1, percent))
    legend = []
    for series, runs in arrivals.items():
        points = [(plot.left, plot.base)]
        share_by_pixel = {
            round(plot.x(tokens.share(at))): number / len(runs)
            for number, at in enumerate(arrived[series], 1)
        }
        for x, share in share_by_pixel.items():
            points += [(x, points[-1][1]), (x, plot.y(share))]
        chart.curve([*points, (plot.right, points[-1][1])], series)
        legend.append(replace(series, name=f"{series.name} ({len(arrived[series]) / len(runs):.0%})"))
    plot.scale_across(tokens, across)
    chart.legend(legend, curves=True)
    return chart
