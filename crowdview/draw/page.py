"""A page for print, as PNG, SVG or PDF, with no display."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QMarginsF, QPointF, QRectF, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QFont,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
)
from PySide6.QtSvg import QSvgGenerator

from crowdview.core.errors import CrowdviewError
from crowdview.draw.pictures import start_qt

SUFFIXES = (".png", ".svg", ".pdf")
_DOTS_PER_INCH = 200
_PNG_SCALE = 3


def check_page_name(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise CrowdviewError(f"Cannot draw to {path}. End its name in {', '.join(SUFFIXES)}.")


@contextmanager
def page(path: Path, width: int, height: int) -> Iterator[QPainter]:
    """Paint on white, in 200ths of an inch, with text of about 9 points."""
    check_page_name(path)
    start_qt()
    device = _device(path, QSize(width, height))
    painter = QPainter()
    if not painter.begin(device):
        raise CrowdviewError(f"Cannot write {path}.")
    try:
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing
        )
        painter.setWindow(0, 0, width, height)
        painter.fillRect(0, 0, width, height, Qt.GlobalColor.white)
        font = QFont(["Helvetica", "Arial", "DejaVu Sans"])
        font.setPixelSize(26)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        painter.setFont(font)
        yield painter
    finally:
        written = painter.end()
    if not written or (isinstance(device, QImage) and not device.save(str(path))):
        raise CrowdviewError(f"Cannot write {path}.")


def _device(path: Path, size: QSize) -> QPaintDevice:
    if path.suffix.lower() == ".svg":
        svg = QSvgGenerator()
        svg.setFileName(str(path))
        svg.setResolution(_DOTS_PER_INCH)
        svg.setSize(size)
        svg.setViewBox(QRectF(QPointF(), size))
        return svg
    if path.suffix.lower() == ".pdf":
        pdf = QPdfWriter(str(path))
        inches = QSizeF(size) / _DOTS_PER_INCH
        pdf.setPageSize(
            QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch)
        )
        pdf.setPageMargins(QMarginsF())
        return pdf
    image = QImage(size * _PNG_SCALE, QImage.Format.Format_RGB32)
    dots_per_metre = round(_DOTS_PER_INCH * _PNG_SCALE / 0.0254)
    image.setDotsPerMeterX(dots_per_metre)
    image.setDotsPerMeterY(dots_per_metre)
    return image
