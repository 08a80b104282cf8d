"""Label files for the numbered clip: on every frame one hit, one false alarm and one miss."""

FRAMES = range(1, 121)
FOUND, MISSED, STRAY, WEAK = ((x, 50, 20, 40) for x in (10, 60, 110, 160))


def write_mot(path, rows):
    """Rows of frame, track, box and score."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = [
        (frame, track, x + 1, y + 1, w, h, score) for frame, track, (x, y, w, h), score in rows
    ]
    path.write_text("".join(",".join(map(str, line)) + ",-1,-1,-1\n" for line in lines))
    return path


def write_truth(path, frames=FRAMES):
    people = list(enumerate((FOUND, MISSED), 1))
    return write_mot(path, [(frame, track, box, 1) for frame in frames for track, box in people])


def write_detections(path):
    found = ((FOUND, 0.9), (STRAY, 0.7), (WEAK, 0.2))
    return write_mot(path, [(frame, -1, box, score) for frame in FRAMES for box, score in found])


def centre(box):
    return box[0] + box[2] / 2, box[1] + box[3] / 2
