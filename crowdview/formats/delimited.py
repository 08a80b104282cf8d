"""Rows of numbers as programs and spreadsheets save them: any separator, titles, blank rows."""

import csv
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.formats.values import BadValue, located, number

_NUMBER = re.compile(r"[-+]?(?:\d[\d.,]*|[.,]\d+)(?:e[-+]?\d+)?|[-+]?(?:nan|inf)", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"-?[1-9],\d{3}")
_BLANK = " \t,;|\"'\x1a\xa0"


@dataclass(frozen=True)
class DelimitedRows:
    path: Path
    header: list[str]
    """The cells of the last line of words above the numbers."""
    lines: list[str]
    line_numbers: list[int]
    separator: str | None
    """None means runs of spaces."""

    def place(self, row: int) -> str:
        return f"line {self.line_numbers[row]}"

    def text_columns(self) -> list[int]:
        """The positions under the header at which the first row has no number."""
        cells = dict(enumerate(_cells(self.lines[0], self.separator)))
        return [i for i in range(len(self.header)) if not _is_number(cells.get(i, ""))]

    def without(self, columns: list[int]) -> "DelimitedRows":
        def kept(cells: list[str]) -> list[str]:
            return [cell for i, cell in enumerate(cells) if i not in columns]

        lines = ["\t".join(kept(_cells(line, self.separator))) for line in self.lines]
        return replace(self, header=kept(self.header), lines=lines, separator="\t")

    def ragged(self) -> list[list[float]]:
        """Parse the rows, which may differ in length."""
        rows = [_cells(line, self.separator) for line in self.lines]
        self._check_commas(rows)
        values = []
        for row, cells in enumerate(rows):
            with located(self.path, self.place(row)):
                values.append(
                    [number(_plain(cell), f"column {i}") for i, cell in enumerate(cells, 1)]
                )
        return values

    def table(self) -> Floats:
        """Parse the rows as finite numbers, in shape (rows, columns)."""
        try:
            table = np.loadtxt(
                self.lines, delimiter=self.separator, quotechar='"', comments=None, ndmin=2
            )
            if np.isfinite(table).all() and len(table) == len(self.lines):
                return table
        except ValueError:
            pass  # Going row by row reads the rarer spellings, or finds the line at fault.
        values = self.ragged()
        usual = int(np.bincount([len(row) for row in values]).argmax())
        for row, cells in enumerate(values):
            if len(cells) != usual:
                with located(self.path, self.place(row)):
                    raise BadValue(f"it has {len(cells)} columns where other rows have {usual}")
        return np.array(values)

    def _check_commas(self, rows: list[list[str]]) -> None:
        """Refuse a comma inside a number unless it is plainly a decimal mark."""
        commas = [(row, cell) for row, cells in enumerate(rows) for cell in cells if "," in cell]
        if commas and (
            all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in commas)
            or any("." in line for line in self.lines)
        ):
            row, cell = commas[0]
            with located(self.path, self.place(row)):
                raise BadValue(
                    f"the comma in {cell[:40]!r} could mark decimals, thousands or a new column; "
                    "use one decimal mark and no thousands separators"
                )


def split_rows(text: str, path: Path) -> DelimitedRows:
    """Find the header, the rows of numbers and the separator in delimited text."""
    lines = text.splitlines()
    start = next((i for i, line in enumerate(lines) if _is_data(line)), len(lines))
    above = [line.lstrip("#% ") for line in lines[:start] if line.strip(_BLANK)]
    numbers = [
        position
        for position, line in enumerate(lines[start:], start + 1)
        if line[:1].isdigit() or line.strip(_BLANK)[:1] not in ("", "#")
    ]
    return DelimitedRows(
        path,
        header=_cells(above[-1], _separator(above[-1])) if above else [],
        lines=[lines[position - 1] for position in numbers],
        line_numbers=numbers,
        separator=_separator(lines[start]) if numbers else None,
    )


def first_row(head: str) -> list[str]:
    """The cells of the first row of numbers, with decimal points; empty if there is none."""
    lines = [] if head.startswith(("<", "{", "[")) else head.splitlines()
    line = next(filter(_is_data, lines), "")
    return [_plain(cell) for cell in _cells(line, _separator(line))]


def is_blank(text: str) -> bool:
    return not text.strip(_BLANK + "\r\n")


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(_plain(cell)))


def _is_data(line: str) -> bool:
    cells = [cell for cell in _cells(line, _separator(line)) if cell]
    numeric = sum(map(_is_number, cells))
    return 2 * numeric > len(cells) and not line.lstrip().startswith("#")


def _separator(line: str) -> str | None:
    line = line.strip()
    for separator in ";|\t,":
        # In "1 2 3,5 4,5" the commas are decimal marks.
        if separator in line and not (separator == "," and re.search(r"\d +[-\d]", line)):
            return separator
    return None


def _cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip('"') for cell in line.split()]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        cells = [line]
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _plain(cell: str) -> str:
    return cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
