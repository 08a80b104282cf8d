"""What the window's subprocess runs in place of `fine_tune_on`, which needs PyTorch."""

import json
import time

from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output
from crowdview.detectors.network import NetworkDetector
from crowdview.pipeline.fine_tuning import FineTuned, split_frames


def finish(ap_after, log, footage, truth, frames, output, report, start, heights):
    """Copies the model, and writes what it was given to `log`."""
    log.write_text(json.dumps({"frames": frames, "start": str(start), "from": heights.smallest}))
    # With a doc_string, as a field of ONNX's, so that it is another file.
    output.write_bytes(NetworkDetector(start).path.read_bytes() + b"\x32\x03new")
    return FineTuned(output, *map(len, split_frames(truth, frames)), 0.5, ap_after)


def never_finish(footage, truth, frames, output, report, start, heights):
    with atomic_output(output):
        while True:
            report("Training the network", 30, 300)
            time.sleep(0.02)


def fail(*arguments, **options):
    raise CrowdviewError("The disk is full.")
