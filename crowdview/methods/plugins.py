"""Users' own methods: a Python file, or an entry point in the group `crowdview.methods`.

Only `load` runs their code. A name that comes from a file goes through `already_loaded`.
"""

import importlib
import linecache
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from importlib.machinery import ExtensionFileLoader
from importlib.metadata import EntryPoint, entry_points
from importlib.util import cache_from_source
from pathlib import Path
from types import ModuleType
from typing import Any

from crowdview.core.errors import CrowdviewError, advised, file_errors
from crowdview.core.files import real_path
from crowdview.core.progress import Cancelled
from crowdview.methods.base import Method
from crowdview.methods.functions import method_of
from crowdview.methods.sources import Sources, sources_of_file, sources_of_module

GROUP = "crowdview.methods"
_loading = threading.RLock()
_loaded: dict[str, "Plugin"] = {}
_modules: set[str] = set()
"""The top-level names of the users' modules that plug-ins import."""
_folders: list[str] = []
"""What was added to the import path."""


@dataclass(frozen=True, eq=False)
class Plugin(Method):
    origin: str = ""
    """Its file's absolute path, or its entry point's name."""
    sources: Sources = field(default_factory=Sources)

    def __reduce__(self) -> tuple[Any, ...]:
        # A subprocess loads it anew, and compares its recipe with the run's.
        return load, (self.origin,)


def is_file(name: str) -> bool:
    return name.lower().endswith(".py")


def installed() -> dict[str, EntryPoint]:
    """Listing them runs none of their code."""
    return {entry.name: entry for entry in entry_points(group=GROUP)}


def load(name: str) -> Plugin:
    """The method as its code now is. That is run again only if it has changed."""
    with _loading:
        origin = str(real_path(Path(name).expanduser())) if is_file(name) else name
        sources = _sources(origin)
        if origin not in _loaded or _loaded[origin].sources != sources:
            _loaded[origin] = _run(origin, sources)
        return _loaded[origin]


def already_loaded(name: str) -> Plugin:
    """The method, if the user has asked for this very code since the program started."""
    with _loading:
        known = _loaded.get(str(real_path(Path(name))) if is_file(name) else name)
        if known and known.sources == _sources(known.origin):
            return known
    raise CrowdviewError(
        advised(
            f"The method {name} is code, which is never run just because a file names it.",
            command_line=f"If you trust it, add --method {name}.",
            window="If you trust it, choose it under Detect > New run.",
        )
    )


def _sources(origin: str) -> Sources:
    if not is_file(origin):
        return sources_of_module(installed()[origin].module)
    with file_errors("open the method", Path(origin)):
        return sources_of_file(Path(origin))


def _run(origin: str, sources: Sources) -> Plugin:
    name = Path(origin).name if is_file(origin) else origin
    guard = partial(_reported, name, sources)
    _forget_modules(sources)
    with guard():
        found = _run_file(Path(origin)) if is_file(origin) else installed()[origin].load()
    function = getattr(found, "decide", None) if isinstance(found, ModuleType) else found
    if not callable(function):
        raise CrowdviewError(f"{origin} has no function decide(hypotheses, ...).")
    if _sources(origin) != sources:
        raise CrowdviewError(f"{origin} changed while it was being loaded. Try again.")
    method = method_of(name, function, guard)
    return Plugin(**vars(replace(method, code=sources.digest)), origin=origin, sources=sources)


def _forget_modules(sources: Sources) -> None:
    """So that the user's own modules are read again, and those of another plug-in are not used."""
    _modules.update(sources.modules)
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in _modules:
            loader = getattr(module, "__loader__", None)
            if not isinstance(loader, ExtensionFileLoader):
                del sys.modules[name]
    for file in sources.files if _loaded else ():
        # Python takes compiled code for current if an edit kept the size within one second.
        with suppress(OSError):
            Path(cache_from_source(str(file))).unlink()
    importlib.invalidate_caches()
    linecache.clearcache()


def _run_file(path: Path) -> ModuleType:
    sys.path[:] = [entry for entry in sys.path if entry not in _folders]
    _folders[:] = {str(path.parent)} - set(sys.path)
    sys.path += _folders  # Last, so that a file beside it cannot stand in for a library.
    module = ModuleType(f"crowdview_plugin_{path.stem.replace('.', '_')}")
    module.__file__, sys.modules[module.__name__] = str(path), module
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


@contextmanager
def _reported(name: str, sources: Sources) -> Iterator[None]:
    """Report an exception with the last line of the user's own code that it passed."""
    try:
        yield
    except Cancelled:
        raise
    except (Exception, SystemExit) as error:
        places = [
            (frame.filename, frame.lineno, frame.line)
            for frame in traceback.extract_tb(error.__traceback__)
        ]
        reason = str(error)
        if isinstance(error, SyntaxError):
            places.append((error.filename or "", error.lineno, error.text))
            reason = error.msg
        own = [place for place in places if Path(place[0]) in sources.files]
        if not own and isinstance(error, CrowdviewError):
            raise
        what = f"{type(error).__name__}: {reason}".removesuffix(": ")
        if not own:
            raise CrowdviewError(f"The method {name} failed. {what}") from error
        file, number, line = own[-1]
        raise CrowdviewError(
            f"{file}, line {number}: {what}\n    {(line or '').strip()}".rstrip()
        ) from error
