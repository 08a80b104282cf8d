"""Data augmentation that makes photographs look like surveillance footage: soft and crowded."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from crowdview.core.arrays import Image
from crowdview.train.dpm.data import TrainingImage


def person_height(random: Generator) -> float:
    """A random height for a person, log-uniform from 40 to 125 pixels."""
    return float(np.exp(random.uniform(np.log(40), np.log(125))))


def degrade(picture: TrainingImage, random: Generator) -> TrainingImage:
    """Apply random blur, gamma, contrast and JPEG compression.

    People and backgrounds get the same treatment, or the model would learn to look for it.
    """
    pixels = cv2.GaussianBlur(picture.image, (0, 0), 0.1 + 1.2 * random.random() ** 2)
    levels = 255 * np.linspace(0, 1, 256) ** np.exp(random.uniform(-0.3, 0.5))
    levels = levels * random.uniform(0.5, 1) + random.uniform(0, 30)
    pixels = cv2.LUT(pixels, np.clip(levels, 0, 255).astype(np.uint8))
    _, encoded = cv2.imencode(
        ".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(45, 96))]
    )
    return replace(picture, image=np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR), np.uint8))


def vary_person(patch: TrainingImage, random: Generator) -> TrainingImage:
    """The same person, leaning a little, a little wider or thinner, and at another size."""
    height, width, _ = patch.image.shape
    linear = cv2.getRotationMatrix2D((0, 0), random.normal(0, 2), 1)[:, :2]
    linear = linear * [np.exp(random.normal(0.03, 0.07)), 1]
    middle = np.array([width - 1, height - 1]) / 2
    transform = np.column_stack([linear, middle - linear @ middle])
    image = cv2.warpAffine(patch.image, transform, (width, height), borderMode=cv2.BORDER_REPLICATE)
    varied = replace(patch, image=np.asarray(image, np.uint8))
    return degrade(varied.scaled(min(1, person_height(random) / patch.people[0, 3])), random)


def vary_background(scene: TrainingImage, random: Generator) -> TrainingImage:
    """Rotate and stretch a background, so that any scenery yields a street's upright shapes."""
    image = np.rot90(scene.image, random.choice([0, 0, 1, 2, 3]))
    size = random.uniform(0.5, 1) * np.array([1, random.uniform(1, 1.6)]) * image.shape[1::-1]
    size = np.maximum(size, 1).astype(int).tolist()
    return TrainingImage(
        np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
    )


def paste_crowd(background: Image, cutouts: list[Image], random: Generator) -> TrainingImage:
    """A tight group of people on a ground plane, pasted from the back to the front."""
    height = person_height(random)
    width, rows = round(3.6 * height), round(2.3 * height)
    canvas = _random_crop(background, width, rows, random).astype(np.float32)
    owner = np.zeros((rows, width), np.uint8)
    slope = random.uniform(0.1, 0.6)
    people = []
    for depth in np.sort(random.uniform(-0.35, 0.35, random.integers(2, 11))):
        tall = height * (1 + slope * depth) * random.normal(1, 0.04)
        cutout = cutouts[random.integers(len(cutouts))][:, :: random.choice([1, -1])]
        cutout = (
            TrainingImage(np.ascontiguousarray(cutout)).scaled(tall / len(cutout)).image[:, :width]
        )
        tall, wide, _ = cutout.shape
        top = int(np.clip(height * (1.65 + depth) - tall, 0, rows - tall))
        left = int(np.clip(random.uniform(0.5, 3.1) * height - wide / 2, 0, width - wide))
        place = np.s_[top : top + tall, left : left + wide]
        alpha = cutout[..., 3:] / np.float32(255)
        # In a crowd most people wear dark clothes, so their outlines against each other are faint.
        colours = cutout[..., :3] * np.float32(random.uniform(0.35, 1.1))
        canvas[place] += alpha * (colours - canvas[place])
        people.append((left, top, wide, tall))
        owner[place][alpha[..., 0] > 0.5] = len(people)
    image = np.clip(canvas, 0, 255).astype(np.uint8)
    return degrade(TrainingImage(image, np.array(people, float), owner=owner), random)


def _random_crop(image: Image, width: int, height: int, random: Generator) -> Image:
    fill = max(width / image.shape[1], height / len(image))
    image = TrainingImage(image).scaled(1.01 * fill * random.uniform(1, 2)).image
    top, left = (
        random.integers(len(image) - height + 1),
        random.integers(image.shape[1] - width + 1),
    )
    return image[top : top + height, left : left + width]
