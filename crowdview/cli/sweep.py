"""`crowdview sweep`: try a method's constants on a collection, for an ablation table and a plot."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdview.cli import options
from crowdview.cli.console import progress_bar, say
from crowdview.cli.detector import DetectorOptions, with_detector_options
from crowdview.cli.files import atomic_outputs, load_labels, load_source
from crowdview.core.errors import CrowdviewError
from crowdview.core.files import make_folder

if TYPE_CHECKING:
    from crowdview.core.labels import Labels
    from crowdview.experiments.collection import Member

_TABLES = ("ablation", "sequences")


@with_detector_options
def sweep(
    collection: Annotated[Path, typer.Argument(help="A folder of footages with their truth.")],
    vary: Annotated[
        list[str],
        typer.Option(metavar="NAME=V1,V2,...", help="A constant and its values. May be repeated."),
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="Where to write.")
    ],
    one_at_a_time: Annotated[
        bool, typer.Option("--one-at-a-time", help="Vary each alone, not in every combination.")
    ] = False,
    protocol: options.Protocol = "paper",
    iou: options.Iou = None,
    frames: options.Frames = None,
    person: options.Person = None,
    workers: options.Workers = None,
    *,
    detector: DetectorOptions,
    as_json: options.AsJson = False,
    force: options.Force = False,
) -> None:
    """Score a method's constants on many sequences. Writes tables as CSV and LaTeX, and a plot.

    Each frame is scanned once, and decided again for each setting.
    """
    from crowdview.draw.charts import SUFFIXES
    from crowdview.evaluate.protocols import choose_protocol
    from crowdview.experiments.ablation import Ablation
    from crowdview.experiments.collection import find_members, with_candidates
    from crowdview.experiments.sweep import Sweep

    members, left_out = find_members(collection)
    rules, wanted = choose_protocol(protocol, iou), options.chosen_frames(frames)
    plan = Sweep.parse(detector.ready(), vary, rules, one_at_a_time)
    if plan.base.final:
        raise CrowdviewError(
            "Final boxes leave nothing to vary. Give --method in place of --final."
        )
    if plan.base.candidates:
        members = with_candidates(members, plan.base.candidates)
    if left_out:
        say(f"Left out, for want of footage or truth: {', '.join(left_out)}.")
    # All are read first, so that a bad one stops the sweep before its long work.
    truths = [_read(member, wanted, person, rules.clips) for member in members]

    names = [f"{table}{suffix}" for table in _TABLES for suffix in (".csv", ".tex")]
    names += ["results.json", *(f"plot{suffix}" for suffix in SUFFIXES)]
    inputs = [*detector.files(), *(path for m in members for path in (m.truth, m.candidates))]
    make_folder(output)
    outputs = atomic_outputs(
        [output / name for name in names], inputs, force, footage=[m.footage for m in members]
    )
    with ExitStack() as stack:
        files = dict(zip(names, filter(None, stack.enter_context(outputs)), strict=True))
        report, results = stack.enter_context(progress_bar()), {}
        for member, (truth, span) in zip(members, truths, strict=True):
            own = replace(plan, base=replace(plan.base, candidates=member.candidates))
            with load_source(member.footage) as (footage, _):
                rows = own.score(member.name, footage, truth, span, report, workers)
                results[member.name] = list(rows)
            if doubts := [row["notice"] for row in results[member.name] if row["notice"]]:
                say(f"{member.name}: {doubts[0]}")
        ablation = Ablation(plan, results)
        for table, by_sequence in zip(_TABLES, (False, True), strict=True):
            ablation.write_csv(files[f"{table}.csv"], by_sequence=by_sequence)
            latex = ablation.as_latex(by_sequence=by_sequence)
            files[f"{table}.tex"].write_text(latex, "utf-8")
        files["results.json"].write_text(ablation.as_json() + "\n", "utf-8")
        for suffix in SUFFIXES:
            ablation.save_plot(files[f"plot{suffix}"])
    print(ablation.as_json() if as_json else ablation.as_text())


def _read(
    member: "Member", frames: range, person: str | None, sizes: bool
) -> "tuple[Labels, range]":
    """A sequence's truth, and the frames to detect in."""
    from crowdview.evaluate.sequences import on_footage
    from crowdview.experiments.sweep import labelled_span

    with load_source(member.footage) as (footage, _):
        truth = load_labels(member.truth, footage, person, role="truth")
        span = labelled_span(truth, frames, footage.frame_count)
        if not span:
            raise CrowdviewError(f"{member.name} has no labelled frame among those chosen.")
        return on_footage(truth, footage, sizes=sizes), span
