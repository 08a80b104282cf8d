"""Where the experiments find their models, pictures and footage."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from crowdview.core.errors import CrowdviewError
from crowdview.experiments.roc import Pictures
from crowdview.footage.images import read_image
from crowdview.methods.nms import MIXTURE_SOURCE

INRIA_MODEL = "models/voc-release5/INRIA/inriaperson_final.mat"
MIXTURE_MODEL = "models/voc-release5/VOC2007/person_final.mat"
CROPS, EMPTY = "training/inria/test/pos", "training/inria/test/neg"


@dataclass(frozen=True)
class Site:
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


SITES = (Site(5, "caviar-corridor", "video.mpg", 7, 40), Site(7, "pets-s1l1", "video.mp4", 6, 56))


def check_data(folder: Path) -> None:
    """Name everything that is missing before any work is done."""
    of_sites = [name for site in SITES for name in (site.footage, site.truth)]
    wanted = (INRIA_MODEL, MIXTURE_MODEL, CROPS, EMPTY, *of_sites)
    if missing := [name for name in wanted if not (folder / name).exists()]:
        advice = f" {MIXTURE_SOURCE}." if MIXTURE_MODEL in missing else ""
        raise CrowdviewError(f"{folder} lacks {', '.join(missing)}.{advice}")


def pictures(folder: Path, step: int) -> Pictures:
    paths = sorted(p for p in folder.glob("[!.]*") if p.suffix.lower() in {".jpg", ".jpeg", ".png"})
    if not paths:
        raise CrowdviewError(f"{folder} holds no JPEG or PNG images.")
    return [partial(read_image, path) for path in paths[::step]]
