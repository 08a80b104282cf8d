"""Scoring speed. Run with `uv run --group benchmark python -m tests.benchmarks.evaluate`."""

import statistics
import time
from dataclasses import replace

from faster_coco_eval import COCO, COCOeval_faster

from crowdview.evaluate import PROTOCOLS, LiveScore, match_labels
from crowdview.evaluate.report import coco_summary
from tests.evaluate.cases import walking_crowd
from tests.evaluate.peers import as_coco, coco_figures, load_coco


def timed(work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def best_of_three(work, *arguments):
    return min((timed(work, *arguments) for _ in range(3)), key=lambda run: run[0])


def full_coco(truth, detections):
    return list(coco_summary(match_labels(truth, detections, protocol="coco")).values())


def against_the_peer(small, large):
    """Both start from labels that are already in memory, and end with the twelve figures."""
    ours, figures = best_of_three(full_coco, *small)
    loaded = load_coco(COCO, *as_coco(*small))
    theirs, expected = best_of_three(coco_figures, COCOeval_faster, *loaded)
    gap = max(abs(a - b) for a, b in zip(figures, expected, strict=True))
    print(f"coco, 100,000 truth boxes and 200,000 detections: {ours:.2f} s")
    print(f"  faster-coco-eval {theirs:.2f} s: {theirs / ours:.1f} times as long (target 5)")
    print(f"  greatest difference in a figure: {gap:.0e}")
    tenfold, _ = best_of_three(full_coco, *large)
    print(f"  ten times the data: {tenfold / ours:.1f} times as long (target about 10)")


def rescore(live, frame, truth, detections):
    """All that the window needs after a change."""
    live.set_frames([frame], truth, detections)
    evaluation = live.evaluation()
    return evaluation.ap, evaluation.thinned_curve(), evaluation.at(0), live.matches(frame)


def live_edits(truth, detections, target):
    print(f"rescoring a frame among {len(truth):,} truth boxes and {len(detections):,} detections")
    for protocol in PROTOCOLS:
        live = LiveScore(protocol)
        load, _ = timed(live.set_frames, truth.frame, truth, detections)
        edits, arrivals = [], []
        for frame in range(1, 16):
            people, found = truth.on_frame(frame), detections.on_frame(frame)
            moved, rescored = (
                replace(people, box=people.box + 3),
                replace(found, score=found.score / 2),
            )
            edits.append(timed(rescore, live, frame, moved, found)[0])
            arrivals.append(timed(rescore, live, frame, moved, rescored)[0])
        edit, arrival = (1000 * statistics.median(times) for times in (edits, arrivals))
        print(
            f"  {protocol:8} truth edit {edit:5.1f} ms (target {target}), "
            f"new detections {arrival:5.1f} ms, first load {load:.2f} s"
        )


def main():
    small, large = walking_crowd(100_000), walking_crowd(1_000_000)
    against_the_peer(small, large)
    for (truth, detections), target in ((small, 16), (large, 30)):
        live_edits(truth.boxes, detections.boxes, target)


if __name__ == "__main__":
    main()
