"""Two runs on the same truth: people gained and lost, and a confidence interval for AP."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import BoxTable, Columns
from crowdview.evaluate.errors import BACKGROUND_IOU
from crowdview.evaluate.evaluation import Evaluation
from crowdview.evaluate.matching import NO_MATCH, Matches, match
from crowdview.evaluate.overlaps import find_overlaps
from crowdview.evaluate.protocols import MatchOutcome

CONFIDENCE = 0.95
RESAMPLES = 400
FEWEST_BLOCKS = 5


@dataclass(frozen=True, eq=False)
class ChangedPeople(Columns):
    """The truth boxes that only one run finds, in frame order, with what each run has there."""

    id: Ints
    frame: Ints
    track: Ints
    box: Boxes
    gained: Flags
    nearest: Boxes
    """Shape (n, 2, 4): the run's and the baseline's box on the person, or NaN.

    That is the one that hits them, even under the cut-off, or else the one with the most IoU.
    """
    scores: Floats
    """Shape (n, 2): of those boxes."""


@dataclass(frozen=True, eq=False)
class RunComparison:
    """A run against a baseline, on the frames that both analysed."""

    run: Evaluation
    baseline: Evaluation
    cutoffs: tuple[float, float]
    """Of the run and of the baseline, for `gained` and `lost`."""
    gained: BoxTable
    """The truth that only the run finds."""
    lost: BoxTable
    changed: ChangedPeople
    difference: float | None
    """The run's AP less the baseline's; None when there is no truth."""
    interval: tuple[float, float] | None
    """Around the difference; None when there are too few frames to tell."""
    block_frames: int


def compare(
    run: Matches,
    baseline: Matches,
    classes: Sequence[str] = (),
    cutoffs: tuple[float, float] | None = None,
) -> RunComparison:
    """Compare two runs matched to one truth under one protocol. `classes` are the truth's.

    The scores of two detectors need not be alike, so by default each is cut at its best F1.
    """
    frames = np.intersect1d(run.frames, baseline.frames)
    if not len(frames):
        raise CrowdviewError("The two runs share no labelled frame, so they cannot be compared.")
    truth, protocol = run.truth, run.protocol
    run, baseline = (match(truth, m.detections, frames, protocol, classes) for m in (run, baseline))
    ours, theirs = Evaluation.of(run), Evaluation.of(baseline)
    cutoffs = cutoffs or (ours.best_f1().cutoff, theirs.best_f1().cutoff)
    found, found_before = run.found(cutoffs[0]), baseline.found(cutoffs[1])

    # Frames with no box say nothing, and blocks of them would pass for more evidence.
    with_boxes = [run.truth.frame, run.detections.frame, baseline.detections.frame]
    busy = np.unique(np.concatenate([frames[:1], *with_boxes]))
    run, baseline = replace(run, frames=busy), replace(baseline, frames=busy)
    length = _block_length(_net_hits(run, cutoffs[0]) - _net_hits(baseline, cutoffs[1]))
    blocks = len(busy) // length
    difference = interval = None
    if ours.ap is not None and theirs.ap is not None:
        difference = ours.ap - theirs.ap
        if blocks >= FEWEST_BLOCKS:
            margin = _margin(run, baseline, blocks)
            interval = (max(difference - margin, -1.0), min(difference + margin, 1.0))
    gained, lost = run.truth.take(found & ~found_before), run.truth.take(found_before & ~found)
    rows = np.flatnonzero(found != found_before)
    people = run.truth.take(rows)
    both = np.stack([_nearest(matches, rows) for matches in (run, baseline)], axis=1)
    changed = ChangedPeople(
        people.id, people.frame, people.track, people.box, found[rows], both[..., :4], both[..., 4]
    )
    return RunComparison(ours, theirs, cutoffs, gained, lost, changed, difference, interval, length)


def _nearest(matches: Matches, rows: Ints) -> Floats:
    """For these rows of the truth, the box and score of the run's detection on each, or NaN."""
    detections, chosen = matches.detections, np.full(len(matches.truth), NO_MATCH)
    pairs = find_overlaps(matches.truth.take(rows), detections, BACKGROUND_IOU)
    pairs = pairs.take(pairs.iou >= BACKGROUND_IOU).greatest_iou()
    chosen[rows[pairs.first]] = pairs.second
    hits = np.flatnonzero(matches.truth_row != NO_MATCH)
    chosen[matches.truth_row[hits]] = hits
    known = np.column_stack([detections.box, detections.score])
    return np.vstack([known, np.full(5, np.nan)])[chosen[rows]]


def _net_hits(matches: Matches, cutoff: float) -> Floats:
    """Hits less false alarms on each frame."""
    gain = (matches.outcome == MatchOutcome.HIT) & (matches.detections.score >= cutoff)
    position = np.searchsorted(matches.frames, matches.detections.frame)
    net = gain.astype(float) - matches.false_alarms(cutoff)
    return np.bincount(position, net, len(matches.frames)).astype(float)


def _block_length(series: Floats) -> int:
    """The bootstrap's block length: twice the lag at which the autocorrelation reaches zero."""
    count = len(series)
    spectrum = np.fft.rfft(series - series.mean(), 2 * count)
    covariance = np.fft.irfft(np.abs(spectrum) ** 2)[:count]
    lag = int(np.argmax(covariance <= 1e-9))
    return max(min(max(2 * lag, round(count ** (1 / 3))), count // FEWEST_BLOCKS), 1)


def _margin(run: Matches, baseline: Matches, blocks: int) -> float:
    """Half the interval, by a bootstrap that draws the same blocks of frames for both runs."""
    from scipy.special import stdtrit

    draws = np.random.default_rng(0).multinomial(blocks, np.full(blocks, 1 / blocks), RESAMPLES)
    differences = _resampled_ap(run, draws) - _resampled_ap(baseline, draws)
    spread = np.nanstd(differences) * np.sqrt(blocks / (blocks - 1))
    # Student's t, since a short clip has few blocks and percentiles would be too sure of them.
    return float(stdtrit(blocks - 1, (1 + CONFIDENCE) / 2) * spread)


def _resampled_ap(matches: Matches, draws: Ints) -> Floats:
    """AP for each row of `draws`, which says how often each block of frames is drawn."""
    blocks = draws.shape[1]

    def block_of(frame: Ints) -> Ints:
        return np.searchsorted(matches.frames, frame) * blocks // len(matches.frames)

    people = draws @ np.bincount(block_of(matches.truth.frame[matches.counted]), minlength=blocks)
    block = block_of(matches.detections.frame[matches.by_score])
    ranked = Evaluation.of(matches)
    aps = []
    for draw, count in zip(draws, people.tolist(), strict=True):
        rows = np.repeat(np.arange(len(block)), draw[block])
        outcomes = ranked.outcomes.take(rows, axis=1)
        aps.append(replace(ranked, people=count, scores=ranked.scores[rows], outcomes=outcomes).ap)
    return np.array(aps, float)
