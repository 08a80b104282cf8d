"""Find a person by their pixels alone, with a correlation filter that learns as it goes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from crowdview.core.arrays import Floats, Image

_MARGIN = 10
"""Ground around the person, in pixels of a patch. The filter learns not to answer to it."""
_ZOOMS, _INERTIA = (1.0, 0.96, 1.04), 0.003
_PEAK_WIDTH, _REGULARISER, _RATE = 1.5, 0.01, 0.04
_EDGES, _PULL = 0.3, 0.5
_BINS = 4
_ROWS, _COLUMNS = 32, 12
"""The size of a patch."""
_SPAN = 0.9
_CHROMA_WEIGHT = 2.0


class CorrelationFilter:
    """A multi-channel correlation filter on colours and edges, trained on one person."""

    def __init__(self, image: Image, position: Floats, aspect: float) -> None:
        self._aspect = aspect
        rows, columns, _ = _patch(image, position, aspect).shape
        self._window = cv2.createHanningWindow((columns, rows), cv2.CV_32F)
        self._middle = np.array([columns // 2, rows // 2])
        y, x = np.ogrid[:rows, :columns]
        away = (x - self._middle[0]) ** 2 + (y - self._middle[1]) ** 2
        self._peak = np.fft.rfft2(np.exp(-away / (2 * _PEAK_WIDTH**2)))
        self._nearness = 1 - _PULL * away / _MARGIN**2 / 2
        self._seen, self._power = self._sample(image, position)

    def learn(self, image: Image, position: Floats) -> None:
        """Blend the person's look at this position into the filter."""
        seen, power = self._sample(image, position)
        self._seen = self._seen + _RATE * (seen - self._seen)
        self._power = self._power + _RATE * (power - self._power)

    def find(self, image: Image, near: Floats) -> tuple[Floats, float]:
        """Return the best position near this one, and its response: 1 for a perfect match."""
        weights = self._peak * self._seen.conj() / (self._power + _REGULARISER * self._power.mean())
        matches = []
        for zoom in _ZOOMS:
            position = near * [1, 1, zoom]
            response = (weights * self._spectrum(image, position)).sum(axis=0)
            _, best, _, at = cv2.minMaxLoc(np.fft.irfft2(response) * self._nearness)
            position[:2] += (at - self._middle) * _pixel_size(position, self._aspect)
            matches.append((position, best - _INERTIA * (zoom != 1)))
        return max(matches, key=lambda match: match[1])

    def _sample(self, image: Image, position: Floats) -> tuple[NDArray[np.complex128], Floats]:
        spectrum = self._spectrum(image, position)
        return spectrum, (np.abs(spectrum) ** 2).sum(axis=0)

    def _spectrum(self, image: Image, position: Floats) -> NDArray[np.complex128]:
        """Of the colours, and of edges in a few directions."""
        lab = _patch(image, position, self._aspect).transpose(2, 0, 1)
        down, across = np.gradient(lab[0])
        angles = np.arange(_BINS, dtype=np.float32)[:, None, None] * np.pi / _BINS
        edges = np.abs(across * np.cos(angles) + down * np.sin(angles))
        edges *= _EDGES / (cv2.blur(edges.max(axis=0), (5, 5)) + 0.02)
        layers = np.concatenate([lab, edges])
        return np.fft.rfft2((layers - layers.mean(axis=(1, 2), keepdims=True)) * self._window)


def _patch(image: Image, position: Floats, aspect: float) -> Floats:
    """The middle of the box in Lab, with a margin on every side."""
    columns, rows = _COLUMNS + 2 * _MARGIN, _ROWS + 2 * _MARGIN
    # Sampled twice as finely and then averaged, against aliasing.
    across, down = _pixel_size(position, aspect) / 2
    left, top = position[0] - across * (columns - 0.5), position[1] - down * (rows - 0.5)
    fine = cv2.warpAffine(
        image,
        np.array([[across, 0, left - 0.5], [0, down, top - 0.5]]),
        (2 * columns, 2 * rows),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    small = cv2.resize(fine, (columns, rows), interpolation=cv2.INTER_AREA)
    lab = cv2.cvtColor(small, cv2.COLOR_BGR2Lab).astype(np.float32) / 255
    lab[..., 1:] *= _CHROMA_WEIGHT
    return lab


def _pixel_size(position: Floats, aspect: float) -> Floats:
    return np.asarray(position[2] * np.array([_SPAN * aspect / _COLUMNS, 1 / _ROWS]))
