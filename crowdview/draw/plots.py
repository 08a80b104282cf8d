"""Precision-recall and miss-rate curves, for print and for the window."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.draw.charts import Chart, ChartAxis, ChartLine, save_charts
from crowdview.evaluate import Curve, Evaluation

CURVE_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#808080")
_FIFTHS = (0, 0.2, 0.4, 0.6, 0.8, 1)
_FPPI = (0.001, 0.01, 0.1, 1, 10)
_MISS_RATES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1)


def save_curves(
    path: Path, curves: Sequence[tuple[str, Evaluation]], *, miss_rate: bool = False, note: str = ""
) -> None:
    """Draw one or more named curves. Pass a path from `atomic_output`: this one writes in place."""
    figures, footer = _captions(curves, miss_rate)
    thinned = [evaluation.thinned_curve(4000) for _, evaluation in curves]
    lines = [
        ChartLine(name, figures[n], curve_colour(n), *curve_points(thinned[n], miss_rate))
        for n, (name, _) in enumerate(curves)
    ]
    save_charts(
        path, Chart(*curve_axes(thinned, miss_rate), lines, [*footer, note] if note else footer)
    )


def curve_colour(index: int) -> str:
    return CURVE_COLOURS[index % len(CURVE_COLOURS)]


def curve_axes(curves: Sequence[Curve], miss_rate: bool) -> tuple[ChartAxis, ChartAxis]:
    """The x and y axes for these curves: miss rate against FPPI, or precision against recall."""
    if not miss_rate:
        return ChartAxis("Recall", _FIFTHS), ChartAxis("Precision", _FIFTHS)
    in_view = (curve.miss_rate[curve.fppi <= _FPPI[-1]] for curve in curves)
    lowest = min((misses.min(initial=1) for misses in in_view), default=1)
    first = int(np.clip(np.searchsorted(_MISS_RATES, lowest) - 1, 0, 3))
    return (
        ChartAxis("False positives per image", _FPPI, logarithmic=True),
        ChartAxis("Miss rate", _MISS_RATES[first:], logarithmic=True),
    )


def curve_points(curve: Curve, miss_rate: bool) -> tuple[Floats, Floats]:
    """The x and y values of a curve, on the axes that `curve_axes` gives."""
    if not len(curve) or not curve.people:
        return np.zeros(0), np.zeros(0)
    if miss_rate:
        # The line stays level after the last detection.
        fppi, misses = curve.fppi, curve.miss_rate
        return np.append(fppi, max(fppi[-1], _FPPI[-1])), np.append(misses, misses[-1])
    return np.append(0, curve.recall), np.append(curve.precision[0], curve.precision)


def _captions(
    curves: Sequence[tuple[str, Evaluation]], miss_rate: bool
) -> tuple[list[str], list[str]]:
    """Each curve's figure, and the lines beneath. What curves have in common is said once."""
    same_frames = len({evaluation.frames_text for _, evaluation in curves}) == 1
    figures, footer = [], []
    for _, evaluation in curves:
        figure = "no truth"
        if evaluation.people and miss_rate:
            figure = f"log-average {evaluation.log_average_miss_rate:.3f}"
        elif evaluation.people:
            figure = f"AP {evaluation.ap_by_iou[0]:.3f}"
        figures.append(figure if same_frames else f"{evaluation.frames_text}, {figure}")
        frames = f", {evaluation.frames_text}" * same_frames
        footer.append(f"{evaluation.protocol} protocol, IoU {evaluation.iou:g}{frames}")
    return figures, list(dict.fromkeys(footer))
