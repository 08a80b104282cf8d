"""What YOLO keeps outside its label files: the names of the classes, and the images."""

from pathlib import Path

from crowdview.core.errors import CrowdviewError
from crowdview.footage.opening import IMAGE_SUFFIXES
from crowdview.formats.source import read_names, read_text
from crowdview.formats.values import BadValue, located, mapping, name, whole

CLASS_LIST = "classes.txt"

_NAME_FILES = (CLASS_LIST, "obj.names", "classes.names", "data.yaml", "dataset.yaml")
_MAX_YAML_CHARACTERS = 2**20


def class_names(folder: Path) -> dict[int, str]:
    """From the folder, or from up to two above it, as in labels/train."""
    folder = folder.resolve()
    for place in (folder, folder.parent, folder.parent.parent):
        for file in filter(Path.is_file, (place / file_name for file_name in _NAME_FILES)):
            return _from_yaml(file) if file.suffix == ".yaml" else dict(enumerate(read_names(file)))
    return {}


def _from_yaml(file: Path) -> dict[int, str]:
    import yaml

    text = read_text(file)
    with located(file):
        if len(text) > _MAX_YAML_CHARACTERS:
            raise BadValue("it is past the limit of 1 MiB for a list of classes")
        try:
            # This loader leaves every value as text, so a class called "no" keeps its name.
            names = mapping(yaml.load(text, yaml.BaseLoader), "the file").get("names")
        except (yaml.YAMLError, RecursionError):
            raise BadValue("the YAML is damaged") from None
        pairs = enumerate(names) if isinstance(names, list) else mapping(names, "names").items()
        return dict(sorted((whole(key, "a class"), name(label, "a class")) for key, label in pairs))


def size_of_image_for(file: Path) -> tuple[int, int] | None:
    """The image lies beside its labels, or under images/ where they are under labels/."""
    from crowdview.footage.images import image_size

    folder = file.resolve().parent
    parts = [*folder.parts[:-2], *("images" if p == "labels" else p for p in folder.parts[-2:])]
    for place in dict.fromkeys((folder, Path(*parts))):
        for image in (place / (file.stem + suffix) for suffix in sorted(IMAGE_SUFFIXES)):
            try:
                if image.is_file():
                    return image_size(image)
            except (CrowdviewError, OSError):
                continue
    return None
