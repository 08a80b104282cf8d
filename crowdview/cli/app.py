"""The `crowdview` program: its commands, and how errors end it."""

import sys

import typer

from crowdview.cli import convert, demo, detect, info, train
from crowdview.cli import eval as eval_command
from crowdview.cli.console import say
from crowdview.core.errors import CrowdviewError

app = typer.Typer(
    help="Find and check people in crowded surveillance footage.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(demo.demo)
app.command()(detect.detect)
app.command("eval")(eval_command.evaluate)
app.command()(convert.convert)
app.command()(info.info)
app.command()(train.train)


def main() -> None:
    try:
        app(prog_name="crowdview")
    except CrowdviewError as error:
        say(f"Error: {error}")
        sys.exit(1)
