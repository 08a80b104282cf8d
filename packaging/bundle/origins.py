"""Whose a bundled file is: a wheel's, Python's or a Debian package's."""

import platform
import re
import shutil
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from functools import cache
from importlib.metadata import Distribution, distributions
from pathlib import Path

_LICENCE_FILE = re.compile(r"(^|/)(licen[cs]e|copying|notice)[^/]*(?<!\.py)(?<!\.pyc)$", re.I)
_COMMON_LICENCE = re.compile(r"/usr/share/common-licenses/[\w.-]*\w")


@dataclass(frozen=True)
class Origin:
    name: str
    version: str
    licence: str
    source: str
    texts: tuple[Path, ...]


def origin_of(file: Path) -> Origin | None:
    file = file.resolve()
    if wheel := _wheel_files().get(file):
        return wheel
    if package := _debian_package(file):
        return _debian_origin(package)
    if file.is_relative_to(Path(sys.base_prefix).resolve()) and "site-packages" not in file.parts:
        text = Path(sysconfig.get_path("stdlib"), "LICENSE.txt")
        source = "https://www.python.org/downloads/source/"
        return Origin("Python", platform.python_version(), "PSF-2.0", source, (text,))
    return None


@cache
def _wheel_files() -> dict[Path, Origin]:
    files = {}
    for wheel in distributions():
        origin = _wheel_origin(wheel)
        files |= {Path(file.locate()).resolve(): origin for file in wheel.files or ()}
    return files


def _wheel_origin(wheel: Distribution) -> Origin:
    facts = wheel.metadata
    classified = [c.split(" :: ")[-1] for c in facts.get_all("Classifier", []) if "License ::" in c]
    stated = facts.get("License", "").strip()
    licence = facts.get("License-Expression") or ("\n" not in stated and stated)
    texts = [
        Path(file.locate())
        for file in wheel.files or ()
        if ".dist-info/licenses/" in file.as_posix() or _LICENCE_FILE.search(file.as_posix())
    ]
    source = f"https://pypi.org/project/{wheel.name}/{wheel.version}/"
    return Origin(wheel.name, wheel.version, licence or ", ".join(classified), source, tuple(texts))


def _debian_package(file: Path) -> str | None:
    if not (file.is_relative_to("/usr") and shutil.which("dpkg-query")):
        return None
    # dpkg may know a file under /usr/lib by its older name, under /lib.
    found = _dpkg("--search", str(file), str(file).removeprefix("/usr"))
    return found.partition(": ")[0] or None


@cache
def _debian_origin(package: str) -> Origin:
    fields = "${Package} ${Version} ${source:Package}=${source:Version}"
    name, version, source = _dpkg("--show", f"--showformat={fields}", package).split()
    notice = Path("/usr/share/doc", name, "copyright")
    cited = sorted(set(map(Path, _COMMON_LICENCE.findall(notice.read_text("utf-8")))))
    texts = (notice, *filter(Path.exists, cited))
    return Origin(name, version, "See its copyright file", f"apt-get source {source}", texts)


def _dpkg(*arguments: str) -> str:
    return subprocess.run(["dpkg-query", *arguments], capture_output=True, text=True).stdout
