"""The `crowdview` program: its commands, and how errors end it."""

import io
import sys

import typer

from crowdview.cli import audit, convert, count, detect, explain, find, info, render, train
from crowdview.cli import eval as eval_command
from crowdview.cli import open as open_command
from crowdview.cli.console import say
from crowdview.cli.experiments import experiments
from crowdview.cli.sweep import sweep
from crowdview.core.errors import CrowdviewError
from crowdview.core.progress import on_stop_request

app = typer.Typer(
    help="Find and check people in crowded surveillance footage. Alone, it opens the window.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.callback(invoke_without_command=True)(open_command.welcome)
app.command("open")(open_command.open_window)
app.command(hidden=True)(open_command.desktop)
app.command()(open_command.demo)
app.command()(detect.detect)
app.command()(explain.explain)
app.command("eval")(eval_command.evaluate)
app.command()(convert.convert)
app.command()(info.info)
app.command()(render.render)
app.command()(audit.audit)
app.command()(count.count)
app.command()(find.find)
app.command()(train.train)
app.command()(experiments)
app.command()(sweep)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows a pipe has an encoding that lacks most characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    # As an exception, so that scratch files are removed on the way out.
    on_stop_request(lambda number: sys.exit(128 + number))
    try:
        app(prog_name="crowdview")
    except CrowdviewError as error:
        say(f"Error: {error}")
        sys.exit(1)
