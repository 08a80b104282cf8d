"""`crowdview train`: make or fine-tune a part network or a DPM, or estimate a bias split."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from crowdview.cli.console import progress_bar, say
from crowdview.cli.files import guard_for, load_labels
from crowdview.cli.options import Force, FrameOffset, Output, Person, Workers
from crowdview.cli.train_network import NetworkJob
from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output, bundled

if TYPE_CHECKING:
    from crowdview.train.dpm.data import TrainingData


def _paths(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=f"{help} May be repeated.")


Images = Annotated[list[Path] | None, _paths("FOOTAGE", "A video or images, with --labels.")]
LabelFiles = Annotated[list[Path] | None, _paths("TRUTH", "The truth of each --images, in order.")]
Crops = Annotated[list[Path] | None, _paths("FOLDER", "Images of one centred person each.")]
Empty = Annotated[list[Path] | None, _paths("FOOTAGE", "A video or images with nobody in them.")]
Masks = Annotated[
    Path | None,
    typer.Option(
        metavar="FOLDER", help="Outlines of the people in --images, to paste crowds from."
    ),
]
CropShare = Annotated[
    float, typer.Option(min=0.1, max=1, metavar="SHARE", help="A person's height over a crop's.")
]
Start = Annotated[Path | None, typer.Option(metavar="MODEL", help="Fine-tune this model.")]
FineTune = Annotated[bool, typer.Option("--fine-tune", help="Fine-tune the bundled model.")]
SplitOnly = Annotated[
    bool, typer.Option("--split-only", help="Keep the weights of --start; estimate the bias split.")
]
Rounds = Annotated[int | None, typer.Option(min=1, max=50, metavar="N", help="Rounds with parts.")]
Photos = Annotated[
    Path | None,
    typer.Option(metavar="FOLDER", help="Public photo collections, to train a network from."),
]
Appearance = Annotated[
    bool, typer.Option("--appearance", help="Train the appearance model, from --photos.")
]
Steps = Annotated[int | None, typer.Option(min=1, metavar="N", help="A network's training steps.")]
Seed = Annotated[int, typer.Option(min=0, metavar="N", help="The same seed gives the same model.")]


def train(
    output: Output,
    images: Images = None,
    labels: LabelFiles = None,
    masks: Masks = None,
    crops: Crops = None,
    crop_share: CropShare = 0.6,
    empty: Empty = None,
    start: Start = None,
    fine_tune: FineTune = False,
    split_only: SplitOnly = False,
    rounds: Rounds = None,
    photos: Photos = None,
    appearance: Appearance = False,
    steps: Steps = None,
    seed: Seed = 0,
    person: Person = None,
    frame_offset: FrameOffset = None,
    workers: Workers = None,
    force: Force = False,
) -> None:
    """Train a part network if the output ends in .onnx, and otherwise a DPM.

    Run the same command again to resume one that was interrupted.
    """
    from crowdview.detectors.dpm.detector import DpmDetector
    from crowdview.detectors.dpm.model_file import load_model, save_model
    from crowdview.footage import open_footage
    from crowdview.methods.base import needs_one_component
    from crowdview.train.dpm.data import TrainingData
    from crowdview.train.dpm.recipe import Recipe
    from crowdview.train.dpm.trainer import DpmTrainer

    if len(images or []) != len(labels or []):
        raise CrowdviewError("Give one --labels for each --images.")
    if output.suffix.lower() == ".onnx":
        if masks or crops or empty or split_only or rounds:
            raise CrowdviewError(
                "--masks, --crops, --empty, --split-only and --rounds are for a DPM, whose file "
                "ends in .npz. A network learns from --photos, or from --images and --labels."
            )
        labelled = list(zip(images or [], labels or [], strict=True))
        job = NetworkJob(output, photos, labelled, start, fine_tune, steps, seed, appearance)
        job.run(person, frame_offset, workers, force)
        return
    if photos or steps or appearance or (start and start.suffix.lower() == ".onnx"):
        raise CrowdviewError("To train a network, give an output that ends in .onnx.")
    if masks and not empty:
        raise CrowdviewError("--masks needs --empty too, for backgrounds to paste people onto.")
    if split_only and not start:
        raise CrowdviewError("--split-only needs the model, as --start MODEL.")
    first = load_model(start) if start or fine_tune else None
    if first:
        needs_one_component(DpmDetector(first))

    checkpoint = Path(f"{output}.checkpoint")
    sources = [*(images or []), *(crops or []), *(empty or []), masks]
    guard = guard_for([*(labels or []), start, bundled("models")], sources)
    guard.check(output)
    guard.check(checkpoint)
    with atomic_output(output, replace=force) as scratch:
        say("Reading the training data")
        data = TrainingData()
        for source, truth in zip(images or [], labels or [], strict=True):
            with open_footage(source) as footage:
                read = load_labels(truth, footage, person, frame_offset, role="truth")
                data.add_labelled(footage, read, masks, len(images or []))
        _add_unlabelled(data, crops or [], crop_share, empty or [])
        if masks and not data.cutouts:
            raise CrowdviewError(
                f"{masks} has no usable mask. For IMAGE.jpg it should hold IMAGE_mask.png."
            )
        say(f"Learning from {len(data.patches):,} people and {len(data.scenes):,} scenes.")

        recipe = Recipe(seed=seed, part_rounds=rounds or Recipe.part_rounds)
        with progress_bar() as report:
            trainer = DpmTrainer(data, recipe, report, workers)
            model = (
                trainer.with_bias_split(first)
                if first and split_only
                else trainer.train(checkpoint, first)
            )
        save_model(model, scratch)
    checkpoint.unlink(missing_ok=True)
    say(f"Wrote {output}. Use it with --model.")


def _add_unlabelled(
    data: "TrainingData", crops: list[Path], share: float, empty: list[Path]
) -> None:
    from crowdview.footage import open_footage

    for source in crops:
        with open_footage(source) as footage:
            data.add_crops(footage, share, len(crops))
    for source in empty:
        with open_footage(source) as footage:
            data.add_empty(footage, len(empty))
