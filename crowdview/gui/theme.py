"""Light and dark looks, and icons that follow them."""

from dataclasses import asdict, dataclass
from string import Template

import qtawesome
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from crowdview.core.files import bundled
from crowdview.gui.preferences import preferences

CHOICES = ("System", "Light", "Dark")
STAGE = "#0E1116"
"""Around the footage. It is dark in both themes, since truth is white."""


@dataclass(frozen=True)
class Theme:
    """The colours of a look, as hex strings."""

    window: str
    panel: str
    raised: str
    line: str
    text: str
    muted: str
    accent: str
    on_accent: str
    selected: str


LIGHT = Theme(
    window="#F4F5F7",
    panel="#FFFFFF",
    raised="#E6E9ED",
    line="#D3D8DE",
    text="#1C2128",
    muted="#626C78",
    accent="#0072B2",
    on_accent="#FFFFFF",
    selected="#D6E9F6",
)
DARK = Theme(
    window="#1B1F26",
    panel="#14171C",
    raised="#2A303A",
    line="#343B46",
    text="#E4E8ED",
    muted="#939DAA",
    accent="#56B4E9",
    on_accent="#0B1620",
    selected="#1F3D52",
)

# Icons keep these objects and read them when painting, so they follow a change of theme.
_ICON_COLOUR, _DISABLED_ICON_COLOUR = QColor(), QColor()


def current() -> Theme:
    """Return the theme in force. Widgets get a `PaletteChange` event when it changes."""
    return DARK if QApplication.palette().window().color().lightness() < 128 else LIGHT


def icon(name: str, colour: str | None = None) -> QIcon:
    """Return a Material Design Icons 6 icon by name. With no colour it follows the theme."""
    return qtawesome.icon(
        f"mdi6.{name}", color=colour or _ICON_COLOUR, color_disabled=_DISABLED_ICON_COLOUR
    )


def chosen() -> str:
    return str(preferences().value("theme", "System"))


def choose(choice: str) -> None:
    preferences().setValue("theme", choice)
    apply()


def apply() -> None:
    """Give the application the palette and style sheet of the chosen theme."""
    system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
    theme = {"Light": LIGHT, "Dark": DARK}.get(chosen(), DARK if system_is_dark else LIGHT)
    _ICON_COLOUR.setRgba(QColor(theme.text).rgba())
    _DISABLED_ICON_COLOUR.setRgba(QColor(theme.muted).rgb() & 0x88FFFFFF)
    sheet = Template(bundled("resources", "window.qss").read_text("utf-8"))
    folder = bundled("resources").as_posix()
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    application.setPalette(_palette(theme))
    application.setStyleSheet(sheet.substitute(asdict(theme), resources=folder))


def _palette(theme: Theme) -> QPalette:
    palette, role = QPalette(QColor(theme.raised), QColor(theme.window)), QPalette.ColorRole
    texts = (role.WindowText, role.Text, role.ButtonText)
    for roles, colour in (
        ((*texts, role.ToolTipText), theme.text),
        ((role.Base, role.ToolTipBase), theme.panel),
        ((role.AlternateBase,), theme.window),
        ((role.Highlight, role.Link, role.Accent), theme.accent),
        ((role.HighlightedText,), theme.on_accent),
        ((role.PlaceholderText,), theme.muted),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in texts:
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(theme.muted))
    return palette
