"""Writing a report as JSON, CSV or text for the terminal.

A report is a summary row whose lists are further tables. Those of a folder are under `sequences`.
"""

import csv
import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from crowdview.evaluate.comparison import CONFIDENCE
from crowdview.evaluate.report import COCO_CAPS, COCO_SIZES, Row

_CONTEXT = ("sequence", "protocol", "iou", "frames")
_FORMULA_STARTS = ("=", "+", "-", "@")

_TITLES = {
    "ap": "AP",
    "ap50": "AP50",
    "ap75": "AP75",
    "ap_cost": "AP cost",
    "log_average_miss_rate": "log-avg miss rate",
    "true_positives": "hits",
    "false_positives": "false alarms",
    "jaccard_index": "Jaccard index",
    "f1": "F1",
    "best_f1": "best F1",
    "mota": "MOTA",
    "idf1": "IDF1",
    "hota": "HOTA",
    "deta": "DetA",
    "assa": "AssA",
}
_COUNTS = ("true_positives", "false_positives", "missed", "precision", "recall")
_OF_SEQUENCES = (
    *("sequence", "frames", "ap", "ap50", "log_average_miss_rate", "jaccard_index"),
    *(*_COUNTS, "hota", "mota", "idf1"),
)
_OF_TRACKS = ("mota", "idf1", "identity_switches", "hota", "deta", "assa")
_OF_GROUPS = ("people", "true_positives", "false_positives", "recall", "precision", "ap")


def as_json(report: Row) -> str:
    return json.dumps(report, indent=2, allow_nan=False)


def write_csv(path: Path, report: Row) -> None:
    """Write a whole report as one CSV file. Each row names its table, protocol, IoU and frames."""
    rows = list(_flatten(report))
    write_csv_rows(path, dict.fromkeys(name for row in rows for name in row), rows)


def write_csv_rows(path: Path, columns: Collection[str], rows: Iterable[Row]) -> None:
    """Write rows as CSV that is safe to open in a spreadsheet."""
    # Without the byte order mark, Excel misreads names that are not ASCII.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows({name: _cell(value) for name, value in row.items()} for row in rows)


def _flatten(report: Row) -> Iterator[Row]:
    for sequence in report.get("sequences", ()):
        yield from _flatten(sequence)
    context = {name: report[name] for name in _CONTEXT if name in report}
    summary = {name: value for name, value in report.items() if not isinstance(value, list | dict)}
    yield {"table": "summary", **context, **summary}
    for table, value in report.items():
        if table not in summary and table != "sequences":
            for row in [value] if isinstance(value, dict) else value:
                yield {
                    "table": table,
                    **context,
                    **(row if isinstance(row, dict) else {"text": row}),
                }


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value


def as_text(report: Row) -> str:
    """Format a report for the terminal."""
    parts = [_summary(report)]
    if sequences := report.get("sequences"):
        parts.append(text_table(sequences, _OF_SEQUENCES))
    groups = report.get("breakdown", [])
    for by in dict.fromkeys(row["by"] for row in groups):
        rows = [row for row in groups if row["by"] == by]
        title = f"by {by}" + " (estimated)" * rows[0]["estimated"]
        columns = (title, *_OF_GROUPS)
        parts.append(text_table([row | {title: row["group"]} for row in rows], columns))
    if "errors" in report:
        parts.append(text_table(report["errors"], ("kind", "count", "ap_cost")))
    if "comparison" in report:
        parts.append(comparison_text(report["comparison"]))
    if "curve" in report:
        parts.append(text_table(report["curve"], ("cutoff", "precision", "recall", "fppi")))
    return "\n\n".join("\n".join(lines) for lines in parts)


def _summary(row: Row) -> Iterator[str]:
    yield f"{row['protocol']} protocol, IoU {row['ap_iou']}, {row['frames']}"
    if not row["people"]:
        yield "AP: no truth"
    else:
        yield _figures(row, "ap", "ap50", "ap75", "log_average_miss_rate")
    if row.get("jaccard_index") is not None:
        yield f"{_figures(row, 'jaccard_index')}, for scores over {row['jaccard_threshold']:g}"
    if row["protocol"] == "coco" and row["people"]:
        yield "AP by size: " + ", ".join(f"{s} {_value(row[f'ap_{s}'])}" for s in COCO_SIZES)
        yield "AR by size: " + ", ".join(f"{s} {_value(row[f'ar_{s}'])}" for s in COCO_SIZES)
        yield "AR with the best " + ", ".join(f"{n}: {_value(row[f'ar{n}'])}" for n in COCO_CAPS)
    shown = "All detections" if row["cutoff"] is None else f"Cut-off {row['cutoff']:g}"
    yield f"{shown}, IoU {row['iou']:g}: {_figures(row, 'people', *_COUNTS)}"
    if row["best_f1_cutoff"] is not None:
        yield f"Best F1 {_value(row['best_f1'])} at cut-off {row['best_f1_cutoff']}"
    if "mota" in row:
        yield f"Tracks: {_figures(row, *_OF_TRACKS)}"


def comparison_text(row: Row) -> Iterator[str]:
    """The lines that describe a comparison with a baseline."""
    yield f"Against the baseline, {row['compared_frames']}"
    if row["ap_difference"] is None:
        return
    interval = "too few frames for an interval"
    if row["interval_low"] is not None:
        interval = (
            f"{CONFIDENCE:.0%} interval {row['interval_low']:+.4f} to {row['interval_high']:+.4f}, "
            f"from {row['block_frames']}-frame blocks"
        )
    aps = f"AP {row['ap']:.4f} against {row['baseline_ap']:.4f}"
    yield f"{aps}: {row['ap_difference']:+.4f} ({interval})"
    yield (
        f"People gained {row['gained']:,}, lost {row['lost']:,}, "
        f"at cut-offs {row['cutoff']:g} and {row['baseline_cutoff']:g}"
    )


def _figures(row: Row, *names: str) -> str:
    known = [name for name in names if row.get(name) is not None]
    return ", ".join(f"{column_title(name)} {_value(row[name])}" for name in known)


def text_table(rows: Sequence[Row], wanted: Sequence[str]) -> Iterator[str]:
    """The lines of an aligned table, with those of the `wanted` columns that have any value."""
    names = [name for name in wanted if any(row.get(name) is not None for row in rows)]
    lines = [
        list(map(column_title, names)),
        *([_value(row.get(name)) for name in names] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    sides = ["<" if isinstance(rows[0].get(name), str) else ">" for name in names]
    for line in lines:
        cells = zip(line, sides, widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells)


def column_title(name: str) -> str:
    return _TITLES.get(name, name.replace("_", " "))


def _value(value: Any) -> str:
    if isinstance(value, str):
        return "".join(letter if letter.isprintable() else "?" for letter in value)
    if value is None:
        return "-"
    return f"{value:.4f}" if isinstance(value, float) else f"{value:,}"
