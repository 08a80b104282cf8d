"""A skeleton that walks. At rest it stands 1.75 m tall on the origin and faces along y."""

from enum import IntEnum

import numpy as np

from crowdview.core.arrays import Floats
from crowdview.demo.mesh import rotation

REST_HEIGHT = 1.75
STRIDE = 1.22
"""Metres covered in one cycle of two steps."""

ANKLE, KNEE, HIP, WAIST, ELBOW, SHOULDER, NECK = 0.08, 0.49, 0.92, 1.06, 1.10, 1.38, 1.50
HIP_SPAN, SHOULDER_SPAN = 0.09, 0.18


class Bone(IntEnum):
    """Limbs are named for the left side; `on_side` gives either."""

    PELVIS = 0
    CHEST = 1
    HEAD = 2
    THIGH = 3
    SHIN = 4
    FOOT = 5
    ARM = 6
    FOREARM = 7

    def on_side(self, side: int) -> int:
        """The bone's row in a pose, on the left (-1) or the right (1)."""
        return self + _LIMB_BONES * (side > 0)


_LIMB_BONES = 5
BONE_COUNT = len(Bone) + _LIMB_BONES

# Degrees at each tenth of a cycle, from the moment that the heel lands.
_THIGH_FORWARD = (19, 16, 8, -1, -9, -14, -10, 5, 17, 21)
_KNEE_BEND = (3, 10, 9, 5, 4, 9, 29, 49, 41, 14)
_TOES_UP = (18, 2, 0, 0, -4, -18, -52, -52, -22, 8)


def poses(phase: Floats, swing: float, elbows: tuple[float, float], gaze: Floats) -> Floats:
    """Each bone's move from rest, shape (frames, bones, 4, 4), at `phase` cycles into the walk.

    In degrees: `swing` is how far the arms swing, `elbows` their bend, `gaze` the head's turn.
    """
    bones = np.empty((len(phase), BONE_COUNT, 4, 4))
    twist, sway = np.cos(2 * np.pi * phase), np.sin(2 * np.pi * phase)
    bones[:, Bone.PELVIS] = _joint(0, HIP, rotation(2, -5 * twist) @ rotation(1, 2 * sway))
    chest = _joint(0, WAIST, rotation(0, -2) @ rotation(2, 5 * twist) @ rotation(1, -1.2 * sway))
    bones[:, Bone.CHEST] = chest
    bones[:, Bone.HEAD] = chest @ _joint(0, NECK, rotation(2, gaze - 5 * twist))
    for side, elbow, own_phase in zip((-1, 1), elbows, (phase, phase + 0.5), strict=True):
        hip, shoulder = side * HIP_SPAN, side * SHOULDER_SPAN
        forward, bend = _cycle(_THIGH_FORWARD, own_phase), _cycle(_KNEE_BEND, own_phase)
        thigh = _joint(hip, HIP, rotation(0, forward))
        shin = thigh @ _joint(hip, KNEE, rotation(0, -bend))
        ankle = rotation(0, _cycle(_TOES_UP, own_phase) - forward + bend) @ rotation(2, -8 * side)
        reach = side * twist * swing * (1 - elbow / 110)
        arm = chest @ _joint(shoulder, SHOULDER, rotation(0, reach - 3) @ rotation(1, -8 * side))
        lift = rotation(2, side * elbow / 4) @ rotation(0, elbow + 0.55 * reach)
        bones[:, Bone.THIGH.on_side(side)] = thigh
        bones[:, Bone.SHIN.on_side(side)] = shin
        bones[:, Bone.FOOT.on_side(side)] = shin @ _joint(hip, ANKLE, ankle)
        bones[:, Bone.ARM.on_side(side)] = arm
        bones[:, Bone.FOREARM.on_side(side)] = arm @ _joint(shoulder, ELBOW, lift)
    bones[..., 2, 3] -= _lowest_sole(bones)[:, None]
    return bones


def _cycle(values: tuple[int, ...], phase: Floats) -> Floats:
    """The smooth periodic curve through evenly spaced values."""
    harmonics = np.fft.rfft(values)[:5] / len(values) * [1, 2, 2, 2, 2]
    return (np.exp(2j * np.pi * np.outer(phase, np.arange(5))) @ harmonics).real


def _joint(x: float, z: float, turn: Floats) -> Floats:
    """`turn`, about the point (x, 0, z) instead of the origin."""
    centre = np.array([x, 0, z])
    move = turn.copy()
    move[..., :3, 3] = centre - turn[..., :3, :3] @ centre
    return move


def _lowest_sole(bones: Floats) -> Floats:
    heights = [
        bones[:, Bone.FOOT.on_side(side), 2] @ [side * HIP_SPAN, heel_or_toe, 0, 1]
        for side in (-1, 1)
        for heel_or_toe in (-0.06, 0.16)
    ]
    return np.min(heights, axis=0)
