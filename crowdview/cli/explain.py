"""`crowdview explain`: every decision on one frame."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from crowdview.cli import detector
from crowdview.cli.console import progress_bar, say
from crowdview.cli.options import AsJson

Source = Annotated[Path, typer.Argument(metavar="FOOTAGE", help="A video, or a folder of images.")]
Frame = Annotated[int, typer.Option(metavar="N", min=1, help="The frame, from 1.")]


def explain(
    source: Source,
    frame: Frame,
    as_json: AsJson = False,
    method: detector.Method = None,
    model: detector.Model = None,
    min_height: detector.MinHeight = None,
    max_height: detector.MaxHeight = None,
    threshold: detector.Threshold = None,
    exact: detector.Exact = False,
    settings: detector.SettingsFile = None,
) -> None:
    """Tell how one frame was decided, step by step."""
    from crowdview.diagnose import scripting
    from crowdview.diagnose.account import as_text
    from crowdview.footage import open_footage

    chosen = detector.chosen_settings(
        method, model, min_height, max_height, threshold, exact, settings
    )
    with open_footage(source) as footage, progress_bar() as report:
        for note in footage.notes:
            say(note)
        advance = partial(report, f"Deciding frame {frame} of {footage.name}")
        advance(0, 1)
        trace = scripting.trace_frame(footage, frame, chosen, advance)
    if as_json:
        print(json.dumps(scripting.explanation(frame, chosen, trace), allow_nan=False))
    else:
        print(f"Frame {frame}, by the {chosen.method_name} method\n\n{as_text(trace)}")
