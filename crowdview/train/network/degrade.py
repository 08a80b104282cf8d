"""Random changes of light and quality that make photos look like surveillance footage."""

import cv2
import numpy as np
from numpy.random import Generator

from crowdview.core.arrays import Image

_LEVELS = np.linspace(0, 1, 256)[:, None]


def degrade(pixels: Image, rng: Generator, shadows: bool = True) -> Image:
    """Some of: grey, inverted, tinted, dark, washed out, blurred, noisy and compressed.

    With `shadows`, the light may also be uneven, as under street lamps.
    """
    result: cv2.typing.MatLike = pixels
    saturation = 0.0 if rng.random() < 0.13 else rng.uniform(0.4, 1.25)
    result = cv2.transform(result, saturation * np.eye(3) + (1 - saturation) / 3)
    levels = 1 - _LEVELS if saturation == 0 and rng.random() < 0.3 else _LEVELS
    dark = rng.random() < 0.22
    gamma = rng.uniform(0.9, 1.8) if dark else np.exp(rng.normal(0, 0.22))
    gain = rng.uniform(0.22, 0.7) if dark else rng.uniform(0.7, 1.25)
    tint = np.exp(rng.normal(0, (0.22 if dark or rng.random() < 0.12 else 0.05), 3))
    tint = tint / tint.max() if saturation or rng.random() < 0.3 else np.ones(3)
    haze = rng.uniform(0, 0.25) * gain * (rng.random() < 0.3)
    table = np.clip(255 * (haze + (gain - haze) * tint * levels**gamma), 0, 255)
    result = cv2.LUT(result, table.astype(np.uint8)[None])
    if shadows and rng.random() < 0.27:
        light = np.exp(rng.normal(0, 0.9, (4, 4)))
        light = np.clip(light / np.quantile(light, 0.85), 0.12, 1.2).astype(np.float32)
        spread = cv2.resize(light, pixels.shape[1::-1])
        result = cv2.multiply(result, cv2.merge([spread] * 3), dtype=cv2.CV_8U)

    blur = rng.random()
    if blur < 0.3:
        result = cv2.GaussianBlur(result, (0, 0), rng.uniform(0.4, 1.4))
    elif blur < 0.36:
        result = cv2.blur(result, (int(rng.choice([3, 5, 7])), 1))
    if rng.random() < (0.6 if dark else 0.2):
        noise = rng.standard_normal(pixels.shape[:2], np.float32) * rng.uniform(1, 7)
        result = cv2.add(result, cv2.merge([noise] * 3), dtype=cv2.CV_8U)
    if rng.random() < 0.35:
        _, data = cv2.imencode(
            ".jpg", result, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(20, 80))]
        )
        result = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
    return np.asarray(result, np.uint8)


def recolour(pixels: Image, rng: Generator) -> Image:
    """Other light, and sometimes other colours, so that one cut-out stands for many people."""
    channels = np.eye(3)[rng.permutation(3)] if rng.random() < 0.25 else np.eye(3)
    saturation = rng.uniform(0.4, 1.1)
    gain = rng.uniform(0.25, 0.6) if rng.random() < 0.25 else rng.uniform(0.65, 1.15)
    matrix = gain * (saturation * channels + (1 - saturation) / 3)
    offset = np.full(3, rng.uniform(0, 20))
    return np.asarray(cv2.transform(pixels, np.column_stack([matrix, offset])), np.uint8)


def as_thermal(pixels: Image, level: float, contrast: float) -> Image:
    """Grey around `level`, with the picture's own contrast multiplied by `contrast`."""
    offset = np.full(3, level - contrast * pixels.mean())
    matrix = np.column_stack([np.full((3, 3), contrast / 3), offset])
    return np.asarray(cv2.transform(pixels, matrix), np.uint8)
