"""How near the crowd search gets to the true optimum: python -m tests.benchmarks.optimum"""

from collections import defaultdict

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import lil_matrix

from crowdview.core.boxes import iou
from crowdview.footage import open_footage
from crowdview.methods.crowd import frame as crowd
from crowdview.methods.crowd.search import POINTS, Problem, points_hidden, search
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.settings import Settings
from tests.benchmarks.peer import footage_path

GROUP = 24


def optimum(problem, cost, fixed=None):
    """A variable per candidate, and one per set of its points that the same others hide."""
    size, pieces = len(problem.boxes), defaultdict(float)
    clash = iou(problem.boxes[:, None], problem.boxes) > problem.most_overlap
    worth = problem.base - cost
    for one in range(size):
        masks = {g: points_hidden(problem.boxes, g, one) for g in np.flatnonzero(~clash[one])}
        for point in range(POINTS):
            if problem.outside[one] >> point & 1:
                worth[one] -= problem.stake[one, point]
            elif hiders := tuple(g for g, mask in masks.items() if mask >> point & 1):
                pieces[one, hiders] += problem.stake[one, point]

    # Each row is at most its limit. A piece is hidden if its owner and any hider are chosen.
    rows = [({a: 1, b: 1}, 1) for a, b in np.argwhere(np.triu(clash, 1))]
    for piece, (one, hiders) in enumerate(pieces, size):
        rows += [({piece: 1, one: -1}, 0), ({piece: 1} | dict.fromkeys(hiders, -1), 0)]
        rows += [({one: 1, hider: 1, piece: -1}, 1) for hider in hiders]
    matrix = lil_matrix((len(rows), size + len(pieces)))
    for index, (terms, _) in enumerate(rows):
        matrix[index, list(terms)] = list(terms.values())
    low, high = np.zeros(matrix.shape[1]), np.ones(matrix.shape[1])
    if fixed is not None:
        low[:size] = high[:size] = np.isin(range(size), fixed)
    result = milp(
        np.r_[-worth, list(pieces.values())],
        constraints=LinearConstraint(matrix, ub=[limit for _, limit in rows]),
        integrality=np.arange(matrix.shape[1]) < size,
        bounds=Bounds(low, high),
    )
    return -result.fun


def real_groups():
    """Around one person after another: the best candidates that overlap theirs, but little."""
    problems = []
    crowd.search = lambda problem, *rest: problems.append(problem) or search(problem, *rest)
    with (
        open_footage(footage_path("pets-s1l1")) as footage,
        DetectionRunner(footage, FramePipeline(Settings(model="dpm")), 1) as job,
    ):
        for frame in range(40, 221, 15):
            (observation,) = job.observations([frame])
            whole = problems[-1]
            for box in observation.detections.box[:5]:
                near = np.flatnonzero(iou(whole.boxes, box) > 0)
                rows = []
                for row in near[np.argsort(-whole.base[near])]:
                    if len(rows) < GROUP and (iou(whole.boxes[rows], whole.boxes[row]) < 0.7).all():
                        rows.append(row)
                yield Problem(*(column[rows] for column in whole[:4]), whole.most_overlap)


def main():
    cost, found, best = Settings(model="dpm").constants.person_cost, [], []
    for problem in real_groups():
        members = search(problem, np.zeros(len(problem.boxes), bool), cost, cost)[0]
        found.append(optimum(problem, cost, members))
        best.append(optimum(problem, cost))
    exact = np.isclose(found, best, atol=1e-3).mean()
    print(f"{len(best)} groups of up to {GROUP} candidates: {exact:.0%} solved exactly,")
    print(f"{sum(found) / sum(best):.1%} of the optimum's worth in all")


if __name__ == "__main__":
    main()
