"""`crowdview experiments`: redraw the paper's figures, and time its three methods."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

import typer

from crowdview.cli import options
from crowdview.cli.console import progress_bar
from crowdview.cli.files import atomic_outputs
from crowdview.core.files import make_folder

_PRINTED = (
    "sequence",
    "method",
    "model",
    "detector",
    "miss_rate_at_1e-3",
    "miss_rate_at_1e-4",
    "protocol",
    "iou",
    "frames",
    "ap",
    "scan_seconds",
    "decide_seconds",
    "time_against_full_body",
)


def experiments(
    data: Annotated[Path, typer.Argument(help="A folder with models/, sequences/ and training/.")],
    output: options.Output,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A model in place of the bundled one.")
    ] = None,
    step: Annotated[
        int, typer.Option(min=1, metavar="N", help="Use one in N of the usual frames and images.")
    ] = 1,
    workers: options.Workers = None,
    force: options.Force = False,
) -> None:
    """Redraw Figures 3, 5 and 7 of the paper into a folder, and time its methods."""
    from crowdview.draw.charts import SUFFIXES
    from crowdview.evaluate import writers
    from crowdview.experiments.figures import FIGURES, Experiments

    names = [f"figure-{number}{suffix}" for number in FIGURES for suffix in SUFFIXES]
    names += ["results.json", "results.csv"]
    results: dict[str, Any] = {}
    with progress_bar() as report, ExitStack() as stack:
        work = Experiments(data, model, step, workers, report)
        make_folder(output)
        inputs = [model, *data.glob("models"), *data.glob("sequences/*"), *data.glob("training/*")]
        outputs = atomic_outputs([output / name for name in names], inputs, force)
        files = dict(zip(names, filter(None, stack.enter_context(outputs)), strict=True))
        for figure in work.figures():
            results.setdefault(figure.table, []).extend(figure.rows)
            for suffix in SUFFIXES:
                figure.save(files[f"figure-{figure.number}{suffix}"])
        files["results.json"].write_text(writers.as_json({"step": step} | results), "utf-8")
        writers.write_csv(files["results.csv"], {"step": step} | results)
    print("\n\n".join("\n".join(writers.text_table(rows, _PRINTED)) for rows in results.values()))
