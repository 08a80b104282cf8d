"""Who walks where."""

from dataclasses import dataclass

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.demo import camera, gait
from crowdview.demo.body import Body, build_body, look_of
from crowdview.demo.mesh import rotation
from crowdview.demo.scenery import PLANTER_CENTRE, PLANTER_RADIUS

# Each party's size, the pixel where it stands in the first frame, and the one that it heads for.
_PARTIES = (
    (2, (420, 380), (230, 700)),
    (1, (660, 450), (470, 40)),
    (3, (590, 215), (800, 700)),
    (1, (200, 480), (720, 230)),
    (2, (800, 300), (330, 620)),
    (1, (385, 325), (760, 600)),
    (2, (440, 120), (540, 600)),
    (1, (520, 62), (520, -40)),
    (1, (625, 262), (0, 240)),
    (1, (250, 228), (960, 290)),
    (2, (290, 585), (560, 40)),
    (1, (690, 520), (400, 60)),
    (1, (470, 12), (440, 500)),
    (2, (1090, 470), (400, 170)),
    (1, (-60, 680), (560, 220)),
    (1, (800, 850), (520, 100)),
    (1, (-150, 205), (900, 300)),
    (2, (150, 1050), (520, 300)),
    (1, (1400, 760), (400, 250)),
)
_SHOULDER_TO_SHOULDER = 0.72
_WARM_UP = 15


@dataclass(frozen=True, eq=False)
class Walker:
    body: Body
    positions: Floats
    """On the ground in each frame, shape (frames, 2)."""
    bones: Floats
    """From the body at rest to the world, shape (frames, bones, 4, 4)."""


def gather_crowd(random: np.random.Generator) -> list[Walker]:
    """Build every person's body, path and pose on each frame."""
    paths = _walk(*_set_out(random))
    return [_walker(number, path, random) for number, path in enumerate(paths)]


def _set_out(random: np.random.Generator) -> tuple[Floats, Floats]:
    """Everybody's first position and preferred velocity."""
    positions, velocities = [], []
    for size, *pixels in _PARTIES:
        start, goal = camera.ground_under(pixels)
        ahead = (goal - start) / np.linalg.norm(goal - start)
        beside = np.array([ahead[1], -ahead[0]]) * _SHOULDER_TO_SHOULDER
        speed = random.uniform(1.05, 1.3)
        for place in np.arange(size) - (size - 1) / 2:
            positions.append(start + place * beside + (random.uniform(-0.3, 0.3) - 0.7) * ahead)
            velocities.append(speed * ahead)
    return np.array(positions), np.array(velocities)


def _walk(position: Floats, preferred: Floats) -> Floats:
    """Paths of shape (people, frames, 2), on which people steer round what lies just ahead."""
    velocity, path = preferred.copy(), []
    clearance = np.append(np.full(len(position), 0.7), PLANTER_RADIUS + 0.7)
    for _ in range(_WARM_UP + camera.FRAME_COUNT):
        apart = position[:, None] - np.vstack([position, PLANTER_CENTRE])
        closing = velocity[:, None] - np.vstack([velocity, (0, 0)])
        until_nearest = -(apart * closing).sum(axis=2) / ((closing**2).sum(axis=2) + 1e-6)
        gap = apart + closing * np.clip(until_nearest, 0, 1.8)[..., None]
        distance = np.linalg.norm(gap, axis=2) + 1e-6
        push = (gap * (np.maximum(clearance - distance, 0) / distance)[..., None]).sum(axis=1)
        velocity = velocity + (1.2 * (preferred - velocity) + 3.5 * push) / camera.FPS
        position = position + velocity / camera.FPS
        path.append(position)
    return np.stack(path[_WARM_UP:], axis=1)


def _walker(number: int, path: Floats, random: np.random.Generator) -> Walker:
    look = look_of(number, random)
    size = look.height / gait.REST_HEIGHT
    steps = np.gradient(path, axis=0)
    phase = random.random() + np.cumsum(np.linalg.norm(steps, axis=1)) / (gait.STRIDE * size)
    gaze = 25 * np.sin(phase * random.uniform(0.6, 1.2) + random.uniform(0, 6))
    on_the_phone = number % 7 == 3
    relaxed = random.uniform(12, 24)
    elbows = (95 if on_the_phone else relaxed, 4 if look.bag == "case" else relaxed)
    swing = 8 if look.bag == "case" else random.uniform(11, 17)
    heading = np.degrees(np.arctan2(-steps[:, 0], steps[:, 1]))
    place = rotation(2, heading) @ np.diag([size * look.girth, size, size, 1])
    place[:, :2, 3] = path
    bones = place[:, None] @ gait.poses(phase, swing, elbows, gaze)
    return Walker(build_body(look, random), path, bones.astype(np.float32))
