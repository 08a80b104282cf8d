"""`crowdview train`, where the output is a part network."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from crowdview.cli.console import progress_bar, say
from crowdview.cli.files import guard_for, load_labels
from crowdview.core.errors import CrowdviewError
from crowdview.core.files import atomic_output, bundled

if TYPE_CHECKING:
    from crowdview.detectors.network import NetworkDetector
    from crowdview.train.network.photos import Photo


@dataclass(frozen=True)
class NetworkJob:
    output: Path
    photos: Path | None
    labelled: list[tuple[Path, Path]]
    """Footage with its truth."""
    start: Path | None
    from_bundled: bool
    steps: int | None
    seed: int
    appearance: bool = False
    """Whether to make the appearance model in place of a part network."""

    def run(
        self, person: str | None, frame_offset: int | None, workers: int | None, force: bool
    ) -> None:
        from crowdview.detectors.network import NetworkDetector
        from crowdview.train.network import require_extra

        if self.appearance and (
            self.labelled or self.start or self.from_bundled or not self.photos
        ):
            raise CrowdviewError("The appearance model learns from --photos alone.")
        if bool(self.photos) == bool(self.labelled):
            raise CrowdviewError("Give either --photos, or --images and --labels.")
        if self.labelled and not (self.start or self.from_bundled):
            raise CrowdviewError("Frames can only fine-tune a network. Add --fine-tune or --start.")
        checkpoint = Path(f"{self.output}.checkpoint")
        files = [*(truth for _, truth in self.labelled), self.start, bundled("models")]
        guard = guard_for(files, [footage for footage, _ in self.labelled])
        guard.check(self.output)
        guard.check(checkpoint)
        has_start = self.start or self.from_bundled
        first = NetworkDetector(self.start or NetworkDetector.name) if has_start else None
        require_extra()

        with atomic_output(self.output, replace=force) as scratch:
            import torch

            torch.set_num_threads(workers or torch.get_num_threads())
            if self.appearance:
                scratch.write_bytes(self._train_appearance(checkpoint))
            elif first and self.labelled:
                frames = self._frames(first, person, frame_offset)
                scratch.write_bytes(self._fine_tune(first.path, frames, checkpoint))
            else:
                scratch.write_bytes(self._train(first.path if first else None, checkpoint))
        checkpoint.unlink(missing_ok=True)
        say(f"Wrote {self.output}." + " Use it with --model." * (not self.appearance))

    def _train_appearance(self, checkpoint: Path) -> bytes:
        from crowdview.train.appearance.trainer import STEPS, train_appearance
        from crowdview.train.network.photos import read_collections

        assert self.photos
        with progress_bar() as report:
            photos, _ = read_collections(self.photos, report)
            return train_appearance(photos, self.steps or STEPS, self.seed, report, checkpoint)

    def _train(self, start: Path | None, checkpoint: Path) -> bytes:
        from crowdview.train.network.photos import read_collections
        from crowdview.train.network.recipes import FULL_STEPS, train_network
        from crowdview.train.network.trainer import Schedule

        assert self.photos
        with progress_bar() as report:
            training, validation = read_collections(self.photos, report)
        say(
            f"Learning from {len(training.photos):,} photos and {len(training.cutouts):,} cut-outs."
        )
        schedule = Schedule(self.steps or FULL_STEPS, self.seed)
        with progress_bar() as report:
            model, ap = train_network(training, validation, schedule, report, start, checkpoint)
        if ap is None:
            say("No photo with people was held out, so the scores are not calibrated.")
        else:
            say(f"AP is {ap:.3f} on mosaics of {len(validation.photos):,} held-out photos.")
        return model

    def _frames(
        self, detector: "NetworkDetector", person: str | None, frame_offset: int | None
    ) -> "list[Photo]":
        from crowdview.detectors.heights import Heights
        from crowdview.footage import open_footage
        from crowdview.train.network.frames import labelled_frames

        photos = []
        for source, truth in self.labelled:
            with open_footage(source) as footage:
                read = load_labels(truth, footage, person, frame_offset, role="truth")
                # A frame with no box may only be one that nobody has labelled.
                frames = set((read.boxes.frame if read.covered is None else read.covered).tolist())
                wanted = sorted(frames.intersection(range(1, footage.frame_count + 1)))
                with progress_bar() as report:
                    photos += labelled_frames(footage, read, wanted, detector, report, Heights())
        if not (people := sum(len(photo.people) for photo in photos)):
            raise CrowdviewError("The labels have no people to learn from.")
        say(f"Learning from {people:,} people on {len(photos):,} frames.")
        return photos

    def _fine_tune(self, start: Path, frames: "list[Photo]", checkpoint: Path) -> bytes:
        from crowdview.train.network.recipes import FINE_TUNING_STEPS, fine_tune

        steps = self.steps or FINE_TUNING_STEPS
        with progress_bar() as report:
            return fine_tune(start, frames, report, steps, self.seed, checkpoint)
