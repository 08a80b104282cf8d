import os
import select
import socket
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.core.labels import FrameInfo
from crowdview.footage import base, open_footage
from crowdview.footage.cache import FrameCache
from crowdview.footage.images import write_image
from tests.footage.clips import (
    assert_exact,
    number_of,
    numbered_image,
    numbers,
    write_numbered_clip,
    write_numbered_images,
)


def test_images_are_in_natural_order_whatever_lies_beside_them(tmp_path):
    for number, name in [(1, "1.jpg"), (2, "2.JPG"), (10, "10.jpeg")]:
        write_image(tmp_path / name, numbered_image(number))
    for stray in ("Thumbs.db", ".DS_Store", "._1.jpg", "1.txt", "notes"):
        (tmp_path / stray).write_text("stray")
    (tmp_path / "old.png").mkdir()
    with open_footage(tmp_path) as footage:
        assert_exact(footage, [1, 2, 10])
        assert footage.frame_info(3) == FrameInfo("10.jpeg", (192, 96))
        assert (footage.notes, footage.truth_path) == ((), None)


@pytest.mark.parametrize("inside", ["", "img1"])
def test_a_motchallenge_folder_gives_its_rate_and_truth(tmp_path, inside):
    write_numbered_images(tmp_path / "img1", 4)
    (tmp_path / "seqinfo.ini").write_text("\ufeff[Sequence]\r\nimDir=img1\r\nframeRate=14\r\n")
    (tmp_path / "gt").mkdir()
    (tmp_path / "gt/gt.txt").touch()
    with open_footage(tmp_path / inside) as footage:
        assert_exact(footage, range(1, 5))
        assert (footage.fps, footage.time(3)) == (14, 2 / 14)
        assert footage.truth_path == tmp_path / "gt/gt.txt"


@pytest.mark.parametrize("text", ["[Sequence]\nframeRate=nan", "[Sequence]\nframeRate=0", "junk"])
def test_a_bad_frame_rate_is_named(tmp_path, text):
    write_numbered_images(tmp_path / "img1", 1)
    (tmp_path / "seqinfo.ini").write_text(text)
    with pytest.raises(CrowdviewError, match=r"frame rate in .*seqinfo\.ini"):
        open_footage(tmp_path)


def test_sequence_info_cannot_point_outside_its_folder(tmp_path):
    write_numbered_images(tmp_path / "private", 3)
    write_numbered_images(tmp_path / "sequence/img1", 1)
    (tmp_path / "sequence/seqinfo.ini").write_text("[Sequence]\nimDir=../private")
    assert open_footage(tmp_path / "sequence").frame_count == 1


def test_a_single_image_is_one_frame(tmp_path):
    write_numbered_images(tmp_path, 3)
    with open_footage(tmp_path / "000002.png") as footage:
        assert_exact(footage, [2])


def test_unrelated_images_keep_their_own_sizes(tmp_path):
    sizes = [(192, 96), (49, 301), (1, 1)]
    for number, size in enumerate(sizes):
        write_image(tmp_path / f"{number}.png", numbered_image(number, size))
    with open_footage(tmp_path) as footage:
        assert (footage.width, footage.height) == sizes[0]
        assert [footage.frame_info(n).size for n in (1, 2, 3)] == sizes
        assert [footage.read(n).shape[1::-1] for n in (1, 2, 3)] == sizes


def test_a_damaged_image_keeps_its_place(tmp_path):
    write_numbered_images(tmp_path, 5, name="{}.jpg")
    for number, length in [(1, 0), (3, 900), (5, 900)]:
        os.truncate(tmp_path / f"{number}.jpg", length)
    with open_footage(tmp_path) as footage:
        assert len(footage.notes) == 2
        assert numbers(footage) == [0, 2, 0, 4, 0]
        assert len(footage.notes) == 3
        assert "3.jpg" in footage.notes[-1]


def test_a_recorders_files_are_one_footage(tmp_path):
    for name, first in [("cam-9.mp4", 1), ("cam-10.mkv", 21), ("cam-11.ts", 41)]:
        write_numbered_clip(tmp_path / name, 20, first=first)
    with open_footage(tmp_path) as footage:
        assert_exact(footage, range(1, 61))
        assert (footage.time(45), footage.notes) == (pytest.approx(44 / 25), ())
        with footage.reopen() as reader:
            cache = FrameCache(reader)
            assert [number_of(cache.read(n)) for n in (30, 27, 7)] == [30, 27, 7]


def test_what_a_recording_leaves_out_is_named(tmp_path):
    write_numbered_clip(tmp_path / "2.mp4", 5)
    write_numbered_clip(tmp_path / "3.mp4", 5, (96, 48), first=6)
    (tmp_path / "1.mp4").touch()
    (tmp_path / "4.mp4").write_text("still being written")
    write_image(tmp_path / "poster.jpg", numbered_image(0))
    with open_footage(tmp_path) as footage:
        assert_exact(footage, range(1, 11))
        for name, note in zip(["poster", "1.mp4", "3.mp4", "4.mp4"], footage.notes, strict=True):
            assert name in note


@pytest.mark.parametrize("utf8_mode", ["0", "1"])
def test_names_outside_ascii_in_the_c_locale(tmp_path, utf8_mode):
    folder = write_numbered_images(tmp_path / "监控 café", 2, name="行人{}.png")
    script = """if True:
        import pathlib, sys
        from crowdview.footage import VideoWriter, open_footage
        from crowdview.footage.images import write_image
        folder = pathlib.Path(sys.argv[1])
        with VideoWriter(folder / "out.mp4", 192, 96, 25) as writer:
            writer.write(open_footage(folder).read(2))
        write_image(folder / "out.png", open_footage(folder / "out.mp4").read(1))
    """
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": utf8_mode}
    subprocess.run([sys.executable, "-c", script, folder], env=environment, check=True)
    assert numbers(open_footage(folder / "out.png")) == [2]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("missing.mp4", None, "does not exist"),
        ("empty.mp4", b"", "is empty"),
        ("text.mp4", b"not a video\n" * 50, "not a video"),
        ("text.h264", b"not a video\n" * 50, "not a video"),
        ("gt.txt", b"1,1,10,10,20,40,1,1,1\n" * 500, "not a video"),
        ("text.png", b"not an image", "not an image"),
    ],
)
def test_a_bad_file_gets_one_clear_message(tmp_path, capfd, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(CrowdviewError, match=f"{name}.*{cause}"):
        open_footage(tmp_path / name)
    assert capfd.readouterr().err == ""


@pytest.mark.skipif(sys.platform == "win32", reason="its pipes are not files")
def test_an_empty_folder_a_pipe_and_a_sound_file_are_refused(tmp_path):
    with pytest.raises(CrowdviewError, match="holds no images or videos"):
        open_footage(tmp_path)
    os.mkfifo(tmp_path / "pipe.mp4")
    with pytest.raises(CrowdviewError, match="pipe or a device"):
        open_footage(tmp_path / "pipe.mp4")
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    with pytest.raises(CrowdviewError, match="not a video"):
        open_footage(tmp_path / "sound.wav")


@pytest.mark.filterwarnings("ignore:Image size")
@pytest.mark.parametrize("size", [(40_000, 1), (10_000, 10_000), (20_000, 20_000)])
def test_a_huge_image_is_refused_from_its_header(tmp_path, size):
    (tmp_path / "huge.pgm").write_bytes(b"P5 %d %d 255\n\0" % size)
    with pytest.raises(CrowdviewError, match="too large"):
        open_footage(tmp_path / "huge.pgm")


def test_a_video_past_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(base, "MAX_SIDE", 100)
    with pytest.raises(CrowdviewError, match="too large"):
        open_footage(write_numbered_clip(tmp_path / "clip.mp4", 1))


PLAYLIST = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
SCRIPT = "ffconcat version 1.0\nfile {}\n"


@pytest.fixture
def address():
    """A listener of our own, to which nothing may connect."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/clip.ts"
        assert select.select([listener], [], [], 0)[0] == []


@pytest.mark.parametrize("name", ["list.m3u8", "list.ffconcat", "disguised.mp4"])
@pytest.mark.parametrize("text", [PLAYLIST, SCRIPT], ids=["playlist", "script"])
def test_a_file_cannot_name_an_address_or_another_file(tmp_path, address, name, text):
    write_numbered_clip(tmp_path / "other.ts", 2)
    for target in (address, "other.ts"):
        (tmp_path / name).write_text(text.format(target))
        with pytest.raises(CrowdviewError, match="not a video"):
            open_footage(tmp_path / name)


def test_a_name_is_only_ever_a_file_name(tmp_path, monkeypatch, address):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(CrowdviewError, match="does not exist"):
        open_footage(Path(address))
    Path(address).parent.mkdir(parents=True)
    for name in (address, "concat:a|b.ts", "12:30 %03d?.ts"):
        write_numbered_clip(tmp_path / name, 2)
        with open_footage(Path(name)) as footage:
            assert numbers(footage) == [1, 2]


@pytest.mark.parametrize("end", ["mp4", "mkv", "avi"])
def test_tags_that_are_not_utf_8_do_no_harm(tmp_path, end):
    path = write_numbered_clip(tmp_path / f"clip.{end}", frames=5)
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"\xc9\xe3\xcf\xf1"))
    with open_footage(path) as footage:
        assert numbers(footage) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("kind", ["video", "recording", "images"])
@pytest.mark.parametrize("integer", [np.int64, np.uint8])
def test_a_string_opens_and_numpy_integers_are_frames(tmp_path, kind, integer):
    if kind == "images":
        path = write_numbered_images(tmp_path, frames=260, size=(48, 16))
    else:
        path = write_numbered_clip(tmp_path / "1.mp4", frames=260, gop=100)
    if kind == "recording":
        path = write_numbered_clip(tmp_path / "2.mp4", frames=5, first=261).parent
    frames = [250, 255, 254, 3, 1]
    with open_footage(str(path)) as footage:
        cache = FrameCache(footage)
        for reader in (footage, cache):
            assert [number_of(reader.read(integer(frame))) for frame in frames] == frames
        cache.wait()
        assert footage.time(integer(251)) == pytest.approx(10)
        with pytest.raises(TypeError):
            footage.read(2.5)
