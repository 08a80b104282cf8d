"""Numbered clips: footage whose pixels say which frame they are."""

from fractions import Fraction

import av
import numpy as np

from crowdview.footage.images import write_image

BITS = 12
RAW_FORMATS = {".h264": "h264", ".h265": "hevc", ".m1v": "mpeg1video", ".mjpeg": "mjpeg"}


def numbered_image(number, size=(192, 96)):
    """The number in binary as bars across the top half, over a drifting texture."""
    width, height = size
    bits = (number >> (np.arange(width) * BITS // width)) & 1
    y, x = np.mgrid[:height, :width]
    grey = 128 + 50 * np.sin((x + 2 * number) / 7) * np.cos(y / 5)
    grey[: height // 2] = 30 + 195 * bits
    return np.repeat(grey.astype(np.uint8)[..., None], 3, axis=2)


def number_of(image):
    """The number on an upright frame, at any scale."""
    height, width = image.shape[:2]
    columns = ((np.arange(BITS) + 0.5) * width / BITS).astype(int)
    bits = image[height // 8 : 3 * height // 8, columns, :3].mean(axis=(0, 2)) > 128
    return int(bits @ (1 << np.arange(BITS)))


def write_numbered_images(folder, frames=10, size=(192, 96), name="{:06d}.png"):
    folder.mkdir(parents=True, exist_ok=True)
    for number in range(1, frames + 1):
        write_image(folder / name.format(number), numbered_image(number, size))
    return folder


def write_numbered_clip(path, frames=120, size=(192, 96), first=1, **settings):
    """Write frames numbered from `first`. The settings are those of `write_clip`."""
    images = (numbered_image(number, size) for number in range(first, first + frames))
    return write_clip(path, images, **settings)


def write_clip(
    path,
    images,
    fps=25,
    codec="libx264",
    gop=15,
    b_frames=3,
    open_gop=False,
    interlaced=False,
    times=None,
    rotation=0,
    mirrored=False,
    pixel_aspect=None,
    pixel_format="yuv420p",
    tuning="",
    muxer_options=None,
    sound=False,
):
    """`times` are in seconds. `rotation` tags the clip, in degrees anticlockwise."""
    options = {"g": str(gop), "bf": str(b_frames)}
    if codec in ("libx264", "libx265"):
        shared = f"scenecut=0:b-adapt=0:bframes={b_frames}:open-gop={int(open_gop)}:{tuning}"
        options["preset"] = "veryfast" if codec == "libx264" else "ultrafast"
        if codec == "libx264":
            options["x264-params"] = "tff=1:" * interlaced + shared
        else:
            options["x265-params"] = f"log-level=none:pools=none:rc-lookahead=17:{shared}"
    elif codec.startswith("mpeg"):
        options |= {"qmax": "4", "sc_threshold": "1000000000"}
    format_name = RAW_FORMATS.get(path.suffix)
    with av.open(f"file:{path}", "w", format_name, container_options=muxer_options) as container:
        audio = container.add_stream("mp2", 48000, layout="mono") if sound else None
        stream = container.add_stream(codec, Fraction(fps), options)
        context = stream.codec_context
        context.pix_fmt, context.thread_count = pixel_format, 1
        context.time_base = 1 / Fraction(fps) if times is None else Fraction(1, 1000)
        if pixel_aspect:
            context.sample_aspect_ratio = pixel_aspect
        if rotation or mirrored:
            stream.set_display_rotation(rotation, hflip=mirrored)
        for count, image in enumerate(images):
            if count == 0:
                context.height, context.width = image.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "bgr24")
            frame = frame.reformat(format=pixel_format, threads=1)
            frame.pts = count if times is None else round(times[count] * 1000)
            frame.time_base = context.time_base
            container.mux(stream.encode(frame))
            if audio:
                silence = np.zeros((1, 48000 // fps), np.int16)
                samples = av.AudioFrame.from_ndarray(silence, "s16", "mono")
                samples.sample_rate, samples.pts = 48000, count * silence.size
                container.mux(audio.encode(samples))
        container.mux(stream.encode(None))
    return path


def copy_packets(source, path, repeats=1, shift=0.0, restamp=None):
    """Copy a clip without encoding it, end to end `repeats` times, moved by `shift` seconds.

    `restamp` stamps the packets in the file's order at that rate, as careless tools do.
    """
    with av.open(source) as old, av.open(path, "w", RAW_FORMATS.get(path.suffix)) as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        packets = [packet for packet in old.demux(video=0) if packet.size]
        length = sum(packet.duration for packet in packets)
        for repeat in range(repeats):
            for count, packet in enumerate(packets):
                copy = av.Packet(packet)
                copy.stream, copy.is_keyframe = stream, packet.is_keyframe
                if restamp:
                    copy.time_base, copy.pts, copy.dts = Fraction(1, restamp), count, count
                else:
                    offset = repeat * length + round(shift / packet.time_base)
                    copy.time_base, copy.duration = packet.time_base, packet.duration
                    copy.pts, copy.dts = packet.pts + offset, packet.dts + offset
                new.mux(copy)
    return path


def numbers(footage, frames=None):
    """The numbers on those frames, or on all of them in order."""
    frames = range(1, footage.frame_count + 1) if frames is None else frames
    return [number_of(footage.read(frame)) for frame in frames]


def assert_exact(footage, expected):
    """Every frame has its number, and the same pixels in order and at random."""
    expected = list(expected)
    assert footage.frame_count == len(expected)
    played = [footage.read(frame) for frame in range(1, len(expected) + 1)]
    assert [number_of(image) for image in played] == expected
    for place in np.random.default_rng(0).permutation(len(expected)).tolist():
        assert np.array_equal(footage.read(place + 1), played[place]), place + 1
