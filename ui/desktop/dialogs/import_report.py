"""What each import brought into the story, and what it could only keep."""

import json
from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QTextCursor
from PySide6.QtWidgets import QTabWidget, QTextEdit, QWidget

from taleloom.app.formats.importing import summary
from taleloom.app.formats.reports import Report
from taleloom.app.formats.write.paragraphs import PIECES
from taleloom.app.saving.keys import IMPORT_REPORTS
from taleloom.app.story.content.pictures import MARK
from taleloom.app.story.story import Story
from taleloom.ui.desktop.dialogs.found_outline import FoundOutline
from taleloom.ui.desktop.widgets.basic import Banner, Dialog, column, named, push_button

SIZE = (720, 520)
LONGEST_CHAPTER = 10_000  # words. A longer text without a heading may have lost them
PICTURE_HEIGHT = 200
SHOWN_VALUES = 2000
SHOWN_CHARACTERS = 20_000
BETWEEN_REPORTS = "\n\n\n"
THE_REST = "… An export as JSON has the rest."


class ImportReportDialog(Dialog):
    """A dialog with tabs for the imports' warnings, what they kept, and the outline found."""

    def __init__(
        self, parent: QWidget, story: Story, reports: list[Report], with_outline: bool = False
    ) -> None:
        super().__init__(parent, "Import Report", SIZE)
        self.lines = named("Report", QTextEdit(readOnly=True))
        self.kept = named("Kept", QTextEdit(readOnly=True))
        _fill(self.lines, BETWEEN_REPORTS.join(map(_describe_import, reports)), story)
        _fill(self.kept, BETWEEN_REPORTS.join(map(_describe_kept, reports)), story)
        tabs = QTabWidget()
        report_title = "Report"
        if with_outline:
            self.setWindowModality(Qt.WindowModality.WindowModal)  # or the text could move under it
            tabs.addTab(FoundOutline(story), "Outline")
            if warnings := reports[0]["warnings"]:  # which the first tab hides
                report_title += f" ({len(warnings):,})"
        tabs.addTab(self.lines, report_title)
        tabs.addTab(self.kept, "Kept")
        close = push_button("Close", self.accept)
        close.setDefault(True)
        layout = column(self, tabs)
        layout.addWidget(close, alignment=Qt.AlignmentFlag.AlignRight)


def announce(window: QWidget, banner: Banner, story: Story) -> None:
    """Sums up the newest import in the banner, and opens its report if that has more to say."""
    report = story.stored(IMPORT_REPORTS)[-1]
    banner.show_note(summary(report))
    with_outline = bool(report.get("outline")) or report["words"] > LONGEST_CHAPTER
    if with_outline or report["warnings"]:
        ImportReportDialog(window, story, [report], with_outline=with_outline).show()


def _fill(page: QTextEdit, text: str, story: Story) -> None:
    """Writes a text on a page, with the story's pictures in place of their marks."""
    cursor = QTextCursor(page.document())
    for piece in PIECES.split(text):
        if MARK.fullmatch(piece) and (picture := story.picture(piece)):
            image = QImage.fromData(picture.data)
            smooth = Qt.TransformationMode.SmoothTransformation
            cursor.insertImage(image.scaledToHeight(PICTURE_HEIGHT, smooth))
        else:
            cursor.insertText(piece)


def _describe_import(report: Report) -> str:
    """Gives the summary of an import, followed by a list of its warnings."""
    warnings = [f"•  {warning}" for warning in report["warnings"]]
    return "\n\n".join([summary(report), *warnings])


def _describe_kept(report: Report) -> str:
    """Lists the values that an import could only keep, cut short if they are many or long."""
    kept = report["kept"]
    if not kept:
        return f"Nothing from {report['source']}."
    lines = [f"From {report['source']}:"]
    for name, value in islice(kept.items(), SHOWN_VALUES):
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if len(text) > SHOWN_CHARACTERS:
            text = text[:SHOWN_CHARACTERS] + THE_REST
        lines.append(f"{name}:  {text}")
    if len(kept) > SHOWN_VALUES:
        lines.append(THE_REST)
    return "\n\n".join(lines)
