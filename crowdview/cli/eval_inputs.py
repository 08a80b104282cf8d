"""Reading and scoring what `crowdview eval` was given: one sequence, or a folder of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from crowdview.cli.files import footage_if_given, load_labels
from crowdview.core.errors import CrowdviewError
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.labels import Labels
from crowdview.evaluate import Evaluation, scored_frames, sequences
from crowdview.evaluate.notices import mismatch
from crowdview.evaluate.report import ReportSpec, Row
from crowdview.evaluate.tracking import default_cutoff

Curves = list[tuple[str, Evaluation]]


class RunSource(NamedTuple):
    """Detections to score: a path and, for a project, perhaps the name of one of its runs."""

    path: Path
    name: str | None = None

    def __str__(self) -> str:
        return str(self.path) if self.name is None else f"{self.path}, run '{self.name}'"


@dataclass(frozen=True)
class SequenceReader:
    """Reads a sequence's truth and detections, with the command's options."""

    footage: Path | None
    person: str | None
    truth_offset: int | None
    detections_offset: int | None
    needs_sizes: bool = False

    def read(self, truth_path: Path, sources: Sequence[RunSource]) -> list[Labels]:
        """The truth and then each run, with their frames lined up."""
        with footage_if_given(self.footage) as footage:
            truth = load_labels(
                truth_path, footage, self.person, self.truth_offset, role="truth", allow_empty=True
            )
            if not len(truth.boxes) and not truth.frames:
                raise CrowdviewError(
                    f"{truth_path} is empty, so there is no truth to score against."
                )
            runs = [
                load_labels(
                    path,
                    footage,
                    self.person,
                    self.detections_offset,
                    role="detections",
                    like=truth,
                    run=name,
                    allow_empty=True,
                )
                for path, name in sources
            ]
            if footage:
                truth = sequences.on_footage(truth, footage, sizes=self.needs_sizes)
        return [truth, *runs]


def score_inputs(
    spec: ReportSpec, reader: SequenceReader, truth: Path, runs: Sequence[RunSource]
) -> tuple[Row, Curves]:
    """The report, and the named curves to plot."""
    if sequences.holds_one_sequence(truth, runs[0].path):
        labels = reader.read(truth, runs)
        report, evaluations = _score(_with_default_cutoff(spec, [labels]), labels, runs)
        curves = list(zip(_run_names(runs), evaluations, strict=True))
    else:
        report, curves = _score_folder(spec, reader, truth, runs)
    if spec.cutoff is None and report["cutoff"] is not None:
        report["notices"].append(
            f"{runs[0]} mixes tracks with weak and untracked boxes, so counts and tracks use the "
            f"cut-off {report['cutoff']:g}. Set --cutoff to change that. AP uses every box."
        )
    return report, curves


def _with_default_cutoff(spec: ReportSpec, inputs: Sequence[Sequence[Labels]]) -> ReportSpec:
    """Each input is a sequence's truth and runs. They share a cut-off, so that counts add up."""
    cutoffs = (default_cutoff(run.people()) for _, run, *_ in inputs)
    return replace(spec, default_cutoff=max(cutoffs))


def _score(
    spec: ReportSpec, labels: Sequence[Labels], runs: Sequence[RunSource]
) -> tuple[Row, list[Evaluation]]:
    doubts = []
    for path, run in zip(runs, labels[1:], strict=True):
        if doubt := mismatch(labels[0], run, spec.frames, spec.protocol.ious[0]):
            if not len(scored_frames(labels[0], run, spec.frames)):
                raise CrowdviewError(f"{path}: {doubt}")
            doubts.append(f"{path}: {doubt}")
    report, evaluations = spec.build(*labels)
    report["notices"][:0] = doubts
    return report, evaluations


def _score_folder(
    spec: ReportSpec, reader: SequenceReader, truth: Path, runs: Sequence[RunSource]
) -> tuple[Row, Curves]:
    if reader.footage:
        raise CrowdviewError("--footage goes with one sequence, not with a folder of them.")
    truths = sequences.find_sequences(truth, sequences.TRUTH_FILES)
    found = [sequences.find_sequences(run.path, sequences.DETECTION_FILES) for run in runs]
    names = sorted(set(truths).intersection(*found))
    if not names:
        raise CrowdviewError(
            f"No sequence of {truth} has detections in {' and '.join(map(str, runs))}. "
            f"Name each file after its sequence, such as {min(truths)}.txt."
        )
    paths = {
        name: [RunSource(files[name], run.name) for run, files in zip(runs, found, strict=True)]
        for name in names
    }
    labels = [reader.read(truths[name], paths[name]) for name in names]
    spec = _with_default_cutoff(spec, labels)
    reports, curves, notices = [], [], []
    for name, of_sequence in zip(names, labels, strict=True):
        report, evaluations = _score(spec, of_sequence, paths[name])
        reports.append({"sequence": name, **report})
        curves.append((name, evaluations[0]))
        notices += [f"{name}: {notice}" for notice in report["notices"]]
    if unpaired := sorted(set(truths).union(*found) - set(names)):
        notices.append(f"Not scored, for want of truth or detections: {', '.join(unpaired)}.")

    joined = sequences.join_sequences(labels, spec.frames)
    overall, evaluations = replace(spec, frames=ALL_FRAMES).build(*joined)
    evaluations = [replace(evaluation, sequence_count=len(names)) for evaluation in evaluations]
    # Frame numbers mean something only within a sequence.
    overall.pop("errors_per_frame", None)
    overall |= {"frames": evaluations[0].frames_text, "notices": notices, "sequences": reports}
    if "comparison" in overall:
        overall["comparison"]["compared_frames"] = overall["frames"]
        return {"sequence": "overall", **overall}, list(
            zip(_run_names(runs), evaluations, strict=True)
        )
    return {"sequence": "overall", **overall}, [("overall", evaluations[0]), *curves]


def _run_names(runs: Sequence[RunSource]) -> list[str]:
    names = [name or path.resolve().stem for path, name in runs]
    return names if len(set(names)) == len(names) else list(map(str, runs))
