"""`crowdview eval`: score detections against truth, for one sequence or a folder of them."""

from pathlib import Path
from typing import Annotated

import typer

from crowdview.cli import options
from crowdview.cli.console import say
from crowdview.cli.files import atomic_outputs
from crowdview.core.errors import CrowdviewError


def evaluate(
    truth: Annotated[Path, typer.Argument(help="A label file, or a folder of sequences.")],
    detections: Annotated[Path, typer.Argument(help="The same, with the detections.")],
    protocol: Annotated[
        str, typer.Option(metavar="NAME", help="paper, voc, coco, caltech, mot17 or mot20.")
    ] = "paper",
    iou: Annotated[
        float | None, typer.Option(metavar="T", help="The overlap that a hit needs.")
    ] = None,
    frames: options.Frames = None,
    cutoff: Annotated[
        float | None,
        options.cutoff_option(
            "Count only detections this good. AP uses them all. By default, tracks mixed with "
            "untracked boxes are cut as in the window, and other files are counted whole."
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WHAT",
            help="Break down by visibility, height, crowding, or an attribute of the detections "
            "such as detector. May be repeated.",
        ),
    ] = None,
    errors: Annotated[
        bool, typer.Option("--errors", help="Sort errors into kinds, with the AP that each costs.")
    ] = False,
    compare: Annotated[
        Path | None, typer.Option(metavar="BASELINE", help="Other detections to compare with.")
    ] = None,
    curve: Annotated[bool, typer.Option("--curve", help="List the points of the curve.")] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="F", help="Draw the curve to a .png, .svg or .pdf.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="F", help="Write the figures as CSV.")] = None,
    subset: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="For caltech: reasonable, all, partial or heavy."),
    ] = None,
    caltech_bounds: Annotated[
        bool,
        typer.Option("--caltech-bounds", help="For caltech: ignore truth outside 5..635 x 5..475."),
    ] = False,
    footage: options.FootageOfLabels = None,
    person: options.Person = None,
    frame_offset: Annotated[
        int | None, typer.Option(metavar="N", help="Add N to the frame numbers of the truth.")
    ] = None,
    detections_offset: Annotated[
        int | None, typer.Option(metavar="N", help="Add N to those of the detections.")
    ] = None,
    as_json: options.AsJson = False,
    force: options.Force = False,
) -> None:
    """Score detections against truth."""
    from crowdview.cli.eval_inputs import SequenceReader, score_inputs
    from crowdview.evaluate import writers
    from crowdview.evaluate.protocols import caltech_protocol, choose_protocol
    from crowdview.evaluate.report import ReportSpec

    rules = choose_protocol(protocol, iou)
    if subset or caltech_bounds:
        if protocol != "caltech":
            raise CrowdviewError("--subset and --caltech-bounds go with --protocol caltech.")
        rules = choose_protocol(
            caltech_protocol(subset or "reasonable", bounded=caltech_bounds), iou
        )
    spec = ReportSpec(
        rules, options.chosen_frames(frames), cutoff, [*dict.fromkeys(by or ())], errors, curve
    )
    runs = [detections, compare] if compare else [detections]
    if plot:
        from crowdview.draw import charts, plots

        charts.check_page_name(plot)

    outputs = atomic_outputs([plot, csv], [truth, *runs], force, footage=[footage])
    with outputs as (plot_file, csv_file):
        reader = SequenceReader(footage, person, frame_offset, detections_offset)
        report, curves = score_inputs(spec, reader, truth, runs)
        if csv_file:
            writers.write_csv(csv_file, report)
        if plot_file:
            plots.save_curves(plot_file, curves, miss_rate=rules.by_miss_rate)
    for notice in report["notices"]:
        say(notice)
    print(writers.as_json(report) if as_json else writers.as_text(report))
