"""Reports as JSON and CSV.

A report is a summary row whose lists are further tables. Those of a folder are under `sequences`.
"""

import csv
import json
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from crowdview.evaluate.report import Row

_CONTEXT = ("sequence", "protocol", "iou", "frames")
_FORMULA_STARTS = ("=", "+", "-", "@")


def as_json(report: Row) -> str:
    return json.dumps(report, indent=2, allow_nan=False)


def write_csv(path: Path, report: Row) -> None:
    """One sheet. Each row names its table, protocol, IoU and frames."""
    rows = list(_flatten(report))
    write_sheet(path, dict.fromkeys(name for row in rows for name in row), rows)


def write_sheet(path: Path, columns: Collection[str], rows: Iterable[Row]) -> None:
    """CSV that is safe to open in a spreadsheet."""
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
