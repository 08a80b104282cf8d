"""Messages and progress bars. Both go to stderr, so that stdout holds only results."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from crowdview.core.progress import Report


def say(message: str) -> None:
    """Print a message on stderr."""
    print(message, file=sys.stderr)


def aligned(rows: Sequence[Sequence[object]]) -> str:
    """Lay out rows as a table of text. All columns but the first are aligned right."""
    texts = [["".join(filter(str.isprintable, str(cell))) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*texts, strict=True))
    return "\n".join(
        "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()
        for name, *cells in texts
    )


@contextmanager
def progress_bar() -> Iterator[Report]:
    """Yield `report(stage, done, total)`. Where stderr is no terminal, only stages are named."""
    with progress_bars(1) as (report,):
        yield report


@contextmanager
def progress_bars(count: int) -> Iterator[list[Callable[[str, float, int], None]]]:
    """Yield several progress bars, one above the other, as `Report`s that take fractions too."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:

        def report(task: progress.TaskID, stage: str, done: float, total: int) -> None:
            if stage != bar.tasks[task].description:
                bar.reset(task, description=stage)
                if not console.is_terminal:
                    say(stage)
            bar.update(task, completed=done, total=total)

        yield [partial(report, bar.add_task("", total=None)) for _ in range(count)]
