"""The real sequences, and the two peers that speed is measured against.

OpenCV's C++ DPM needs g++ and Debian's libopencv-contrib-dev. YOLO11n needs a Python that has
openvino and OpenCV, named by CROWDVIEW_YOLO_PYTHON.
"""

import os
import subprocess
import sys
from pathlib import Path

DATA = Path(os.environ.get("CROWDVIEW_DATA", Path(__file__).parents[3] / "shared" / "data"))
PUBLISHED = DATA / "models/voc-release5/INRIA/inriaperson_final.mat"

SEQUENCES = {
    # footage, truth, and the stride and smallest height that the peers were measured with
    "caviar-corridor": ("video.mpg", "gt.txt", 7, 40),
    "pets-s1l1": ("video.mp4", "gt.txt", 6, 56),
    "pets-s2l1": ("video.mp4", "gt.txt", 15, 56),
    "tud-stadtmitte": ("video.mp4", "gt.txt", 5, 120),
    "tud-campus": ("", "gt/gt.txt", 2, 120),
    "mot17-09": ("video.mp4", "gt.txt", 15, 120),
}
VARIED = {
    "eth-sunnyday": ("video.mp4", "gt.txt"),
    "caviar-fall": ("video.mp4", "gt.txt"),
    "llvip-night": ("img1", "gt/gt.txt"),
    "dim-indoor": ("img1", "gt/gt.txt"),
}


def footage_path(name):
    return DATA / "sequences" / name / (SEQUENCES | VARIED)[name][0]


def truth_path(name):
    return DATA / "sequences" / name / (SEQUENCES | VARIED)[name][1]


def build_opencv(folder):
    """Gives a function from a sequence and smallest height to seconds a frame, on two threads."""
    program, model = Path(folder, "opencv_dpm"), DATA / "models/opencv/inriaperson.xml"
    libraries = [f"-lopencv_{name}" for name in ("dpm", "videoio", "imgproc", "core")]
    source = DATA.parent / "peers/opencv_dpm.cpp"
    subprocess.run(
        ["g++", "-O2", source, "-o", program, "-I/usr/include/opencv4", *libraries], check=True
    )

    def seconds(name, smallest):
        command = [program, model, footage_path(name), "15", "12", str(smallest), "2"]
        finished = subprocess.run(command, capture_output=True, text=True, check=True)
        return float(finished.stderr.split()[-1])

    return seconds


def yolo_seconds(name, folder):
    """YOLO11n's seconds a frame on two threads, with decoding and without start-up."""
    footage = footage_path(name)
    python = os.environ.get("CROWDVIEW_YOLO_PYTHON", sys.executable)
    command = [
        python,
        DATA.parent / "peers/yolo11n.py",
        footage / "img1" if (footage / "img1").is_dir() else footage,
        Path(folder, "yolo.txt"),
    ]
    return float(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
