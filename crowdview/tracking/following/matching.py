"""Find a person by their pixels alone, with a correlation filter that learns as it goes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from crowdview.core.arrays import Floats, Image
from crowdview.tracking.following.appearance import patch, pixel

_MARGIN = 10
"""Ground around the person, in pixels of a patch. The filter learns not to answer to it."""
_ZOOMS, _INERTIA = (1.0, 0.96, 1.04), 0.003
_PEAK_WIDTH, _REGULARISER, _RATE = 1.5, 0.01, 0.04
_EDGES, _PULL = 0.3, 0.5
_BINS = 4


class Matcher:
    def __init__(self, image: Image, place: Floats, aspect: float) -> None:
        self._aspect = aspect
        rows, columns, _ = patch(image, place, aspect, _MARGIN).shape
        self._window = cv2.createHanningWindow((columns, rows), cv2.CV_32F)
        self._middle = np.array([columns // 2, rows // 2])
        y, x = np.ogrid[:rows, :columns]
        away = (x - self._middle[0]) ** 2 + (y - self._middle[1]) ** 2
        self._peak = np.fft.rfft2(np.exp(-away / (2 * _PEAK_WIDTH**2)))
        self._nearness = 1 - _PULL * away / _MARGIN**2 / 2
        self._seen, self._power = self._lesson(image, place)

    def learn(self, image: Image, place: Floats) -> None:
        seen, power = self._lesson(image, place)
        self._seen = self._seen + _RATE * (seen - self._seen)
        self._power = self._power + _RATE * (power - self._power)

    def find(self, image: Image, near: Floats) -> tuple[Floats, float]:
        """The best place, and its answer: 1 for the very pixels that were learnt."""
        weights = self._peak * self._seen.conj() / (self._power + _REGULARISER * self._power.mean())
        matches = []
        for zoom in _ZOOMS:
            place = near * [1, 1, zoom]
            answer = (weights * self._spectrum(image, place)).sum(axis=0)
            _, best, _, at = cv2.minMaxLoc(np.fft.irfft2(answer) * self._nearness)
            place[:2] += (at - self._middle) * pixel(place, self._aspect)
            matches.append((place, best - _INERTIA * (zoom != 1)))
        return max(matches, key=lambda match: match[1])

    def _lesson(self, image: Image, place: Floats) -> tuple[NDArray[np.complex128], Floats]:
        spectrum = self._spectrum(image, place)
        return spectrum, (np.abs(spectrum) ** 2).sum(axis=0)

    def _spectrum(self, image: Image, place: Floats) -> NDArray[np.complex128]:
        """Of the colours, and of edges in a few directions."""
        lab = patch(image, place, self._aspect, _MARGIN).transpose(2, 0, 1)
        down, across = np.gradient(lab[0])
        angles = np.arange(_BINS, dtype=np.float32)[:, None, None] * np.pi / _BINS
        edges = np.abs(across * np.cos(angles) + down * np.sin(angles))
        edges *= _EDGES / (cv2.blur(edges.max(axis=0), (5, 5)) + 0.02)
        layers = np.concatenate([lab, edges])
        return np.fft.rfft2((layers - layers.mean(axis=(1, 2), keepdims=True)) * self._window)
