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
    detections: Annotated[
        Path | None,
        typer.Argument(help="The same, with the detections. A project may hold both."),
    ] = None,
    run: Annotated[
        str | None, typer.Option(metavar="NAME", help="The project's run, if not its latest.")
    ] = None,
    protocol: options.Protocol = "paper",
    iou: options.Iou = None,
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
    compare_run: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Compare with this run of the project, or of BASELINE."),
    ] = None,
    curve: Annotated[bool, typer.Option("--curve", help="List the points of the curve.")] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="F", help="Draw the curve to a .png, .svg or .pdf.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="F", help="Write the figures as CSV.")] = None,
    subset: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="reasonable, heavy or all; also partial for caltech, and small for citypersons.",
        ),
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
    from crowdview.cli.eval_inputs import RunSource, SequenceReader, score_inputs
    from crowdview.evaluate import writers
    from crowdview.evaluate.protocols import caltech_protocol, choose_protocol, citypersons_protocol
    from crowdview.evaluate.report import ReportSpec
    from crowdview.project.exchange import means_project

    rules = choose_protocol(protocol, iou)
    if protocol == "citypersons" and subset and not caltech_bounds:
        rules = choose_protocol(citypersons_protocol(subset), iou)
    elif subset or caltech_bounds:
        if protocol != "caltech":
            raise CrowdviewError(
                "--subset and --caltech-bounds go with --protocol caltech, and --subset also "
                "with citypersons."
            )
        rules = choose_protocol(
            caltech_protocol(subset or "reasonable", bounded=caltech_bounds), iou
        )
    spec = ReportSpec(
        rules, options.chosen_frames(frames), cutoff, [*dict.fromkeys(by or ())], errors, curve
    )
    if detections is None and not means_project(truth):
        raise CrowdviewError(f"Give the detections to score after {truth}.")
    runs = [RunSource(detections or truth, run)]
    if compare or compare_run is not None:
        runs.append(RunSource(compare or runs[0].path, compare_run))
    if plot:
        from crowdview.draw import charts, plots

        charts.check_page_name(plot)

    outputs = atomic_outputs([plot, csv], [truth, detections, compare], force, footage=[footage])
    with outputs as (plot_file, csv_file):
        reader = SequenceReader(footage, person, frame_offset, detections_offset, rules.clips)
        report, curves = score_inputs(spec, reader, truth, runs)
        if csv_file:
            writers.write_csv(csv_file, report)
        if plot_file:
            plots.save_curves(plot_file, curves, miss_rate=rules.by_miss_rate)
    for notice in report["notices"]:
        say(notice)
    print(writers.as_json(report) if as_json else writers.as_text(report))
