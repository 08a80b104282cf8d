"""People to learn appearance from: cut-outs of photos, and rendered people seen from all sides."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from crowdview.core.arrays import Floats
from crowdview.demo import camera, gait
from crowdview.demo.body import build_body, look_of
from crowdview.demo.mesh import rotation
from crowdview.demo.rendering import render_lit
from crowdview.train.network.cutouts import Cutout

HEIGHT = 100
_NECK, _WAIST = 0.16, 0.53
"""As shares of the height, where keypoints do not tell."""
_POSES = 8


@dataclass(frozen=True)
class Pose:
    pixels: NDArray[np.uint8]
    """Shape (`HEIGHT`, width, 4): blue, green, red and opacity."""
    neck: int
    waist: int
    """The rows at which the top and the legs begin."""

    @classmethod
    def of(cls, pixels: NDArray[np.uint8], neck: float = _NECK, waist: float = _WAIST) -> "Pose":
        size = max(1, round(pixels.shape[1] * HEIGHT / len(pixels))), HEIGHT
        small = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
        return cls(small, round(neck * HEIGHT), round(waist * HEIGHT))


Figure = list[Pose]
"""One person's poses."""


def cut_figures(cutouts: list[Cutout]) -> list[Figure]:
    """The cut-outs of people who are upright. Each has one pose."""
    figures = []
    for cutout in cutouts:
        rows, columns = cutout.pixels.shape[:2]
        heights = cutout.person.parts[0, :, 1] / rows
        neck, waist = heights[1:3].mean() - 0.04, heights[3:5].mean()
        if rows > 1.6 * columns and 0.08 < neck < 0.3 and 0.4 < waist < 0.68:
            figures.append([Pose.of(cutout.pixels, neck, waist)])
    return figures


def rendered_figure(rng: Generator) -> Figure:
    """One of the demo's people in random clothes, walking in several directions."""
    looks = [look_of(int(number), rng) for number in rng.integers(1000, size=4)]
    colours = {name: cloth_colour(rng) for name in ("top", "bottom", "shirt", "bag")}
    colours = looks[0].colours | colours | {"shoes": looks[1].colours["shoes"]}
    look = replace(
        looks[0], top=looks[1].top, hair=looks[2].hair, bag=looks[3].bag, colours=colours
    )
    body, elbow = build_body(look, rng), rng.uniform(12, 40)
    bones = gait.poses(rng.random(_POSES), 14, (elbow, elbow), rng.normal(0, 20, _POSES))
    heading = rng.uniform(0, 360) + rng.normal(0, 1, _POSES) * rng.choice([30, 70, 180])
    size = 1.3  # Larger than life, to fill `HEIGHT` pixels.
    places = rotation(2, heading) @ np.diag(
        [size * look.girth * rng.uniform(1, 1.2), size, size, 1]
    )
    places[:, :2, 3] = camera.ground_under((480, rng.uniform(100, 900)))
    poses = []
    for posed in (places[:, None] @ bones).astype(np.float32):
        pixels = render_lit(body.posed(posed)).pixels
        poses.append(Pose.of(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_mRGBA2RGBA), np.uint8)))
    return poses


def cloth_colour(rng: Generator, dark_share: float = 0.6) -> Floats:
    """Blue, green and red from 0 to 1. Most people in a street wear dark, dull clothes."""
    value = rng.uniform(0.06, 0.3) if rng.random() < dark_share else rng.uniform(0.25, 0.9)
    saturation = rng.uniform(0, 0.35) if rng.random() < 0.75 else rng.uniform(0.3, 0.9)
    hue = rng.normal(220, 15) % 360 if rng.random() < 0.3 else rng.uniform(0, 360)
    shade = np.array([[[hue, saturation, value]]], np.float32)
    return np.asarray(cv2.cvtColor(shade, cv2.COLOR_HSV2BGR)[0, 0], np.float32)


def redressed(figure: Figure, rng: Generator, dark_share: float) -> Figure:
    """Someone else with the same figure: the top, the trousers or both have another colour."""
    pose, pixels = figure[0], figure[0].pixels.copy()
    bands = [np.s_[pose.neck : pose.waist], np.s_[pose.waist : HEIGHT - 5]]
    for band in bands if rng.random() < dark_share else [bands[rng.integers(2)]]:
        cloth = pixels[band]
        mean = np.array(cv2.mean(cloth, (cloth[..., 3] > 128).astype(np.uint8))[:3])
        wanted, colour_kept = 255 * cloth_colour(rng, dark_share), rng.uniform(0.1, 0.8)
        contrast = min((wanted.mean() + 10) / (mean.mean() + 10), 1.3) * rng.uniform(0.7, 1.5)
        matrix = contrast * (colour_kept * np.eye(3) + (1 - colour_kept) / 3)
        cloth[..., :3] = np.clip((cloth[..., :3] - mean) @ matrix + wanted, 0, 255)
    return [replace(pose, pixels=pixels)]
