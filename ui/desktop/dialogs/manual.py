"""The manual, which comes with the program and needs no network."""

from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextCursor, QTextDocument
from PySide6.QtWidgets import QHBoxLayout, QListWidget, QTextBrowser, QWidget

from taleloom.ui.desktop.widgets.basic import Dialog, named

SIZE = (1000, 640)
LIST_WIDTH = 260
PICTURE_WIDTH = 700
MARGIN = 18
PAGES = [
    "first-story", "installing", "model-library", "moving-in", "manuscript", "planning", "writing",
    "directing", "voice", "recall", "pictures", "revising", "checking", "publishing", "exporting",
    "troubleshooting", "glossary", "settings", "story-file", "speed", "gpu", "servers", "models",
    "limits", "scripting", "command-line", "http-api", "python", "performance", "architecture",
]  # fmt: skip


def page_file(name: str) -> Path:
    """Gives the path of the manual's page of this name."""
    return Path(str(files("taleloom.manual") / f"{name}.md"))


class _Page(QTextBrowser):
    """A view of one page, which loads nothing but the manual's own pictures."""

    def loadResource(self, kind: int, name: QUrl | str) -> object:
        """Gives Qt a picture of the manual, scaled down to fit the page."""
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return None
        folder = page_file(PAGES[0]).parent
        image = QImage(str(folder / QUrl(name).path()))
        width = min(image.width(), int(PICTURE_WIDTH * self.devicePixelRatioF()))
        image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
        image.setDevicePixelRatio(max(1, width / PICTURE_WIDTH))
        return image


class ManualDialog(Dialog):
    """A dialog that lists the manual's pages beside the chosen one."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "Manual", SIZE)
        self._texts = [page_file(name).read_text(encoding="utf-8") for name in PAGES]
        self.pages = named("Pages", QListWidget())
        self.page = named("Page", _Page(openLinks=False))
        self.pages.addItems([_title(text) for text in self._texts])
        self.pages.setFixedWidth(LIST_WIDTH)
        self.pages.setSpacing(2)
        self.page.document().setDocumentMargin(MARGIN)
        self.pages.currentRowChanged.connect(lambda row: self.page.setMarkdown(self._texts[row]))
        self.page.anchorClicked.connect(self.follow)
        layout = QHBoxLayout(self)
        layout.addWidget(self.pages)
        layout.addWidget(self.page)
        self.pages.setCurrentRow(0)

    def follow(self, link: QUrl) -> None:
        """Goes to the page and heading that a link names. A link to the web opens a browser."""
        if not link.isRelative():
            QDesktopServices.openUrl(link)
            return
        name = Path(link.path()).stem
        if name in PAGES:
            self.pages.setCurrentRow(PAGES.index(name))
        if link.fragment():
            self._scroll_to(link.fragment())

    def _scroll_to(self, anchor: str) -> None:
        """Brings the heading with this anchor to the top of the page, if there is one."""
        block = self.page.document().begin()
        while block.isValid():
            if block.blockFormat().headingLevel() and _anchor(block.text()) == anchor:
                self.page.moveCursor(QTextCursor.MoveOperation.End)  # so that it comes to the top
                self.page.setTextCursor(QTextCursor(block))
                return
            block = block.next()


def _title(markdown: str) -> str:
    """Gives the title of a page, which is its first line."""
    first_line, _, _ = markdown.partition("\n")
    return first_line.lstrip("# ")


def _anchor(heading: str) -> str:
    """Gives the name by which a link points at a heading, such as "the-engines-families"."""
    hyphenated = heading.lower().replace(" ", "-")
    return "".join(letter for letter in hyphenated if letter.isalnum() or letter in "-_")
