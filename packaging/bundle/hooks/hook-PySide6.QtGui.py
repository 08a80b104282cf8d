"""As PyInstaller's own hook, less plugins that would bring many libraries, such as all of GTK."""

import re
from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

_UNUSED = re.compile("egl|evdev|glx|gtk3|linuxfb|pdf|server|tuio|virtualkeyboard|vkkhr|vnc")

hiddenimports, binaries, datas = add_qt6_dependencies(__file__)
binaries = [entry for entry in binaries if not _UNUSED.search(Path(entry[0]).name)]
