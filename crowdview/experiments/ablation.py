"""A sweep's results as tables, for spreadsheets, LaTeX and the terminal, and as a plot."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from crowdview.draw.charts import Chart, ChartAxis, ChartLine, save_charts
from crowdview.draw.plots import curve_colour
from crowdview.evaluate import writers
from crowdview.evaluate.report import Row
from crowdview.experiments.sweep import FIGURES, Sweep, Values, best_value, mean_rows
from crowdview.formats.values import counted

_MOST_LINES = 14
_LATEX = {letter: f"\\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the end of a row, these would be read as its options.
    "[": "{[}",
    "*": "{*}",
}


@dataclass(frozen=True, eq=False)
class Ablation:
    """A finished sweep."""

    sweep: Sweep
    by_sequence: dict[str, list[Row]]
    """Each sequence's figures under each setting."""

    @cached_property
    def means(self) -> list[Row]:
        return mean_rows(list(self.by_sequence.values()))

    @property
    def best(self) -> Values:
        """The first setting with the best mean of the headline figure."""
        figure = self.sweep.headline
        top = best_value(self.means, figure)
        return dict(next(row["constants"] for row in self.means if row.get(figure) == top))

    @property
    def description(self) -> str:
        rows = [each[0] for each in self.by_sequence.values()]
        frames = counted(sum(row["frame_count"] for row in rows), "frame")
        rules = f"{rows[0]['protocol']} protocol, IoU {rows[0]['ap_iou']}"
        return f"{rules}, {frames} of {counted(len(rows), 'sequence')}"

    def as_json(self) -> str:
        return writers.as_json(
            {
                "settings": self.sweep.base.to_json(),
                "varied": self.sweep.varied,
                "best": self.best,
                "means": self.means,
                "sequences": self._sequence_rows(),
            }
        )

    def as_text(self) -> str:
        rows = [row | _as_text(row["constants"]) for row in self.means]
        best = ", ".join(f"{name}={value}" for name, value in _as_text(self.best).items())
        table = writers.text_table(rows, [*self.sweep.varied, *FIGURES])
        title = writers.column_title(self.sweep.headline)
        return "\n".join([self._caption("Means"), *table, f"Best {title}: {best}"])

    def write_csv(self, path: Path, *, by_sequence: bool = False) -> None:
        rows = self._sequence_rows() if by_sequence else self.means
        first = ["sequence"] * by_sequence + list(self.sweep.varied)
        flat = [row | row["constants"] for row in rows]
        for row in flat:
            del row["constants"]
        writers.write_csv_rows(path, dict.fromkeys([*first, *(k for r in flat for k in r)]), flat)

    def as_latex(self, *, by_sequence: bool = False) -> str:
        """A row for each setting: its means or, `by_sequence`, its headline figure on each."""
        headline = self.sweep.headline
        if by_sequence:
            named = [*self.by_sequence.items(), ("mean", self.means)]
            columns = [(name, rows, headline) for name, rows in named]
        else:
            columns = [(writers.column_title(name), self.means, name) for name in FIGURES]
        cells = [
            [
                _escaped(name.replace("_", " ")),
                *(f"${row['constants'][name]:g}$" for row in self.means),
            ]
            for name in self.sweep.varied
        ]
        cells += [
            [_escaped(title), *_latex_figures(rows, figure)]
            for title, rows, figure in columns
            if best_value(rows, figure) is not None
        ]
        heading, *body = (" & ".join(line) + r" \\" for line in zip(*cells, strict=True))
        caption = self._caption(writers.column_title(headline) if by_sequence else "Means")
        start = [f"% {_escaped(caption)}", rf"\begin{{tabular}}{{{'r' * len(cells)}}}", r"\hline"]
        return "\n".join([*start, heading, r"\hline", *body, r"\hline", r"\end{tabular}", ""])

    def save_plot(self, path: Path) -> None:
        """Draw the headline figure against each constant, side by side."""
        save_charts(path, *map(self._chart, self.sweep.varied))

    def _sequence_rows(self) -> list[Row]:
        return [row for rows in self.by_sequence.values() for row in rows]

    def _caption(self, what: str) -> str:
        return f"{what} for {self.sweep.base.method.name}: {self.description}"

    def _chart(self, name: str) -> Chart:
        sweep, figure = self.sweep, self.sweep.headline
        held = sweep.base_values if sweep.one_at_a_time else self.best
        del held[name]
        chosen = sorted(
            (row["constants"][name], index)
            for index, row in enumerate(self.means)
            if held.items() <= row["constants"].items()
        )
        xs = np.array([value for value, _ in chosen])
        series = [("mean", "#000000", self.means)]
        if 1 < len(self.by_sequence) <= _MOST_LINES:
            named = enumerate(self.by_sequence.items())
            series += [(title, curve_colour(number), rows) for number, (title, rows) in named]
        lines = []
        for title, colour, rows in series:
            points = [rows[index] for _, index in chosen]
            if (top := best_value(points, figure)) is not None:
                ys = [row[figure] for row in points]
                summary = f"{top:.3f} at {xs[ys.index(top)]:g}"
                lines.append(ChartLine(title, summary, colour, xs, np.array(ys), marked=True))
        others = [f"{other} = {value}" for other, value in _as_text(held).items()]
        title = writers.column_title(figure)
        return Chart(
            ChartAxis(name, _ticks(xs.tolist())),
            ChartAxis(
                title[0].upper() + title[1:], _ticks([y for n in lines for y in n.ys] or [0, 1])
            ),
            lines,
            [self.description, *others],
        )


def _as_text(values: Values) -> dict[str, str]:
    return {name: f"{value:g}" for name, value in values.items()}


def _latex_figures(rows: Sequence[Row], figure: str) -> Iterator[str]:
    """The best is in bold, with any that round to the same."""
    top = f"{best_value(rows, figure):.3f}"
    for row in rows:
        if row.get(figure) is None:
            yield "--"
        else:
            text = f"{row[figure]:.3f}"
            yield rf"$\mathbf{{{text}}}$" if text == top else f"${text}$"


def _escaped(text: str) -> str:
    return "".join(_LATEX.get(letter, letter if letter.isprintable() else " ") for letter in text)


def _ticks(values: Sequence[float]) -> tuple[float, ...]:
    """Up to eight round numbers that enclose the values."""
    low, high = min(values), max(values)
    if high - low < 1e-3:
        low, high = low - 0.01, high + 0.01
    unit = 10.0 ** math.floor(math.log10((high - low) / 6))
    step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= 6.001)
    first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
    ticks = [round(index * step, 10) for index in range(first, last + 1)]
    return (min(ticks[0], low), *ticks[1:-1], max(ticks[-1], high))
