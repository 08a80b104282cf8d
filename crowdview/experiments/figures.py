"""The experiments' data, running them, and turning their results into figures and rows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np

from crowdview.core.errors import CrowdviewError
from crowdview.core.parts import PartType
from crowdview.core.progress import Report, unreported
from crowdview.detectors.dpm.detector import DpmDetector
from crowdview.detectors.dpm.model_file import load_model
from crowdview.detectors.heights import Heights
from crowdview.draw.charts import Chart, ChartAxis, ChartLine, save_charts
from crowdview.draw.colours import TYPE_COLOURS, type_name
from crowdview.draw.plots import save_curves
from crowdview.evaluate import Evaluation
from crowdview.evaluate.report import Row, context_row
from crowdview.experiments.roc import ImageReaders, Roc, measure_rocs
from crowdview.experiments.trials import Trial, lean_pipeline, run_trials
from crowdview.footage import open_footage
from crowdview.footage.images import read_image
from crowdview.formats import read_labels
from crowdview.methods.nms import MIXTURE_SOURCE
from crowdview.pipeline.settings import Settings

INRIA_MODEL = "models/voc-release5/INRIA/inriaperson_final.mat"
MIXTURE_MODEL = "models/voc-release5/VOC2007/person_final.mat"
CROPS, EMPTY = "training/inria/test/pos", "training/inria/test/neg"


@dataclass(frozen=True)
class PaperSequence:
    """A sequence that stands in for one of the paper's."""

    figure: int
    name: str
    video: str
    step: int
    """Neighbouring frames say much the same, so one in this many is used."""
    smallest: int
    """The least height searched, in pixels."""

    @property
    def footage(self) -> str:
        return f"sequences/{self.name}/{self.video}"

    @property
    def truth(self) -> str:
        return f"sequences/{self.name}/gt.txt"


SEQUENCES = (
    PaperSequence(5, "caviar-corridor", "video.mpg", 7, 40),
    PaperSequence(7, "pets-s1l1", "video.mp4", 6, 56),
)


def check_data(folder: Path) -> None:
    """Raise an error that names all the missing data, before any work is done."""
    of_sequences = [name for sequence in SEQUENCES for name in (sequence.footage, sequence.truth)]
    wanted = (INRIA_MODEL, MIXTURE_MODEL, CROPS, EMPTY, *of_sequences)
    if missing := [name for name in wanted if not (folder / name).exists()]:
        advice = f" {MIXTURE_SOURCE}." if MIXTURE_MODEL in missing else ""
        raise CrowdviewError(f"{folder} lacks {', '.join(missing)}.{advice}")


def image_readers(folder: Path, step: int) -> ImageReaders:
    """A function to read each `step`th image of a folder."""
    paths = sorted(p for p in folder.glob("[!.]*") if p.suffix.lower() in {".jpg", ".jpeg", ".png"})
    if not paths:
        raise CrowdviewError(f"{folder} holds no JPEG or PNG images.")
    return [partial(read_image, path) for path in paths[::step]]


FIGURES = (3, *(sequence.figure for sequence in SEQUENCES))
_RATES = {"miss_rate_at_1e-3": 1e-3, "miss_rate_at_1e-4": 1e-4}
_RECALLS = (0.4, 0.5, 0.6, 0.7, 0.8)


@dataclass(frozen=True)
class Figure:
    number: int
    save: Callable[[Path], None]
    table: str
    rows: list[Row]


class Experiments:
    def __init__(
        self,
        folder: Path,
        model: Path | None = None,
        step: int = 1,
        workers: int | None = None,
        report: Report = unreported,
    ) -> None:
        """`model` stands in for the bundled one. `step` thins the usual frames and pictures."""
        check_data(folder)
        self._folder, self._step, self._workers, self._report = folder, step, workers, report
        self._models = {
            "published": load_model(folder / INRIA_MODEL),
            model.name if model else "bundled": load_model(model),
        }
        self._mixture = load_model(folder / MIXTURE_MODEL)
        for each in self._models.values():
            Settings("paper").method.check(DpmDetector(each))

    def figures(self) -> Iterator[Figure]:
        yield self._roc_figure()
        yield from map(self._methods_figure, SEQUENCES)

    def _roc_figure(self) -> Figure:
        crops, empty = (image_readers(self._folder / f, self._step) for f in (CROPS, EMPTY))
        charts, rows = [], []
        for name, model in self._models.items():
            advance = self._progress(f"Figure 3, {name} model", len(crops) + len(empty))
            rocs = measure_rocs(model, crops, empty, self._workers, advance)
            charts.append(_roc_chart(name, rocs))
            rows += [_roc_row(name, roc) for roc in rocs]
        return Figure(3, lambda path: save_charts(path, *charts), "detectors", rows)

    def _methods_figure(self, sequence: PaperSequence) -> Figure:
        variants = [
            (method, name, model)
            for name, model in self._models.items()
            for method in ("paper", "full-body")
        ]
        variants.insert(2, ("mixture", "published", self._mixture))
        heights = Heights(sequence.smallest)
        truth = read_labels(self._folder / sequence.truth, role="truth").labels
        with open_footage(self._folder / sequence.footage) as footage:
            frames = range(1, footage.frame_count + 1, sequence.step * self._step)
            advance = self._progress(f"Figure {sequence.figure}, {sequence.name}", len(frames))
            pipelines = [
                lean_pipeline(Settings(m, heights=heights), model) for m, _, model in variants
            ]
            trials = run_trials(pipelines, footage, frames, truth, self._workers, advance)
        results = {variant[:2]: trial for variant, trial in zip(variants, trials, strict=True)}
        rows = [
            {
                "sequence": sequence.name,
                "method": method,
                "model": name,
                "min_height": sequence.smallest,
            }
            | _trial_row(trial, results["full-body", name])
            for (method, name), trial in results.items()
        ]
        curves = [
            (f"{sequence.name}: {', '.join(key)}", t.evaluation) for key, t in results.items()
        ]
        return Figure(sequence.figure, partial(save_curves, curves=curves), "methods", rows)

    def _progress(self, stage: str, total: int) -> Callable[[], None]:
        done = count(1)
        self._report(stage, 0, total)
        return lambda: self._report(stage, next(done), total)


def _roc_row(model: str, roc: Roc) -> Row:
    return {
        "model": model,
        "detector": roc.part_type.key,
        "people": len(roc.false_positives),
        "windows": roc.windows,
        **{name: roc.miss_rate_at(rate) for name, rate in _RATES.items()},
    }


def _roc_chart(model: str, rocs: list[Roc]) -> Chart:
    # Okabe and Ito's yellow cannot be seen on white paper.
    colours = TYPE_COLOURS | {PartType.HEAD_SHOULDER: "#A89C00"}
    lines = [
        ChartLine(
            type_name(roc.part_type),
            f"misses {roc.miss_rate_at(1e-4):.3f} at 0.0001",
            colours[roc.part_type],
            np.repeat(np.append(roc.fppw, 1), 2)[:-1],
            1 - np.repeat(np.append(1, roc.miss_rate), 2)[1:],
        )
        for roc in rocs
    ]
    sample = f"{len(rocs[0].false_positives):,} people, {rocs[0].windows:,} other windows"
    return Chart(
        ChartAxis(
            "False positives per window", (1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.1), logarithmic=True
        ),
        ChartAxis("Detection rate", (0, 0.2, 0.4, 0.6, 0.8, 1)),
        lines,
        [f"The {model} model on the INRIA test set", sample],
    )


def _trial_row(trial: Trial, full_body: Trial) -> Row:
    evaluation = trial.evaluation
    seconds, usual = (t.scan_seconds + t.decide_seconds for t in (trial, full_body))
    return context_row(evaluation) | {
        "people": evaluation.people,
        "ap": evaluation.ap,
        "recall": evaluation.at().recall,
        **{f"precision_at_recall_{r}": _precision_at(evaluation, r) for r in _RECALLS},
        "scan_seconds": trial.scan_seconds,
        "decide_seconds": trial.decide_seconds,
        "time_against_full_body": seconds / usual,
    }


def _precision_at(evaluation: Evaluation, recall: float) -> float | None:
    """The best at that recall or more; None if it is never reached."""
    reached = evaluation.curve.precision[evaluation.curve.recall >= recall]
    return float(reached.max()) if len(reached) else None
