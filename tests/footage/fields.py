"""H.264 with a packet for each field, as camcorders write it and x264 cannot."""

import re

import numpy as np

from tests.footage.clips import numbered_image

WIDTH, HEIGHT = 192, 96


def write_field_coded_clip(path, frames, gop=8):
    """A raw stream of uncompressed macroblocks, at 25 frames a second."""
    timing = "1" + "0000" + "1" + _fixed(1, 32) + _fixed(50, 32) + "1" + "0000"
    sequence = _fixed(77, 8) + _fixed(0, 8) + _fixed(30, 8) + _golomb(0, 0, 2, 1) + "0"
    sequence += _golomb(WIDTH // 16 - 1, HEIGHT // 32 - 1) + "0010" + timing
    picture = _golomb(0, 0) + "00" + _golomb(0, 0, 0) + "000" + _golomb(0, 0, 0) + "000"
    units = []
    for count in range(frames):
        luma = numbered_image(count + 1, (WIDTH, HEIGHT))[..., 0]
        if count % gop == 0:
            units += [_unit(7, sequence), _unit(8, picture)]
        units += [_field(luma[bottom::2], count % gop, bottom) for bottom in (0, 1)]
    path.write_bytes(b"".join(units))
    return path


def _field(luma, frame_in_gop, bottom):
    is_idr = frame_in_gop == 0 and not bottom
    bits = _golomb(0, 7 if frame_in_gop == 0 else 5, 0) + _fixed(frame_in_gop, 4) + f"1{bottom}"
    bits += _golomb(0) + "00" if is_idr else "0" if frame_in_gop == 0 else "000"
    bits += _golomb(0)
    for block in luma.reshape(-1, 16, WIDTH // 16, 16).swapaxes(1, 2).reshape(-1, 256):
        bits += _golomb(25) if frame_in_gop == 0 else _golomb(0, 30)
        bits += "0" * (-len(bits) % 8)
        bits += _fixed(int.from_bytes(np.r_[block, [128] * 128].astype(np.uint8).tobytes()), 3072)
    return _unit(5 if is_idr else 1, bits)


def _unit(kind, bits):
    bits += "1" + "0" * (-(len(bits) + 1) % 8)
    payload = int(bits, 2).to_bytes(len(bits) // 8)
    escaped = re.sub(b"\0\0(?=[\0-\3])", b"\0\0\3", payload)
    return b"\0\0\0\1" + bytes([0x60 | kind]) + escaped


def _fixed(value, length):
    return f"{value:0{length}b}"


def _golomb(*values):
    return "".join(_fixed(value + 1, 2 * (value + 1).bit_length() - 1) for value in values)
