"""`crowdview explain`: every decision on one frame."""

import json
import sys
from contextlib import redirect_stdout
from functools import partial
from typing import Annotated

import typer

from crowdview.cli.console import progress_bar
from crowdview.cli.detector import DetectorOptions, with_detector_options
from crowdview.cli.files import load_footage
from crowdview.cli.options import AsJson, Source

Frame = Annotated[int, typer.Option(metavar="N", min=1, help="The frame, from 1.")]


@with_detector_options
def explain(
    source: Source,
    frame: Frame,
    as_json: AsJson = False,
    *,
    detector: DetectorOptions,
) -> None:
    """Tell how one frame was decided, step by step."""
    from crowdview.diagnose import scripting
    from crowdview.diagnose.traces import trace_to_text

    with redirect_stdout(sys.stderr):  # What a plug-in prints is no part of the result.
        chosen = detector.ready()
        with load_footage(source) as footage, progress_bar() as report:
            advance = partial(report, f"Deciding frame {frame} of {footage.name}")
            advance(0, 1)
            trace = scripting.trace_frame(footage, frame, chosen, advance)
    if as_json:
        print(json.dumps(scripting.explanation(frame, chosen, trace), allow_nan=False))
    else:
        print(f"Frame {frame}, by the {chosen.method.name} method\n\n{trace_to_text(trace)}")
