"""Times a printer's PDF of a long book in each design, and the export dialog's pages."""

import argparse
import os
import tempfile
import time
from contextlib import closing
from pathlib import Path

from PySide6.QtWidgets import QApplication, QWidget

from bench.studio import pause
from taleloom.app.formats.exporting import exported
from taleloom.app.formats.write.designs import DESIGNS
from taleloom.app.formats.write.options import ExportOptions
from taleloom.app.formats.write.pdf_pages import page_count
from taleloom.app.story.story import Story
from taleloom.app.text.files import read_text
from taleloom.ui.desktop.dialogs.export import ExportDialog
from taleloom.ui.desktop.widgets.basic import Banner

POLL_MILLISECONDS = 5


def time_pages(story: Story) -> None:
    """Times each choice of a design, until its first pages are drawn."""
    window = QWidget()
    dialog = ExportDialog(window, story, Banner())
    dialog.show()
    dialog.form.format.setCurrentText("PDF")
    dialog.form.for_printer.setChecked(True)
    shown: list[float] = []
    dialog.spreads.shown.connect(lambda: shown.append(time.perf_counter()))
    for design in reversed(DESIGNS.values()):
        shown.clear()
        begun = time.perf_counter()
        dialog.form.design.setCurrentText(design.title)
        while not shown:
            pause(POLL_MILLISECONDS)
        dialog.spreads.repaint()
        print(f"{design.title}: the pages follow in {time.perf_counter() - begun:.2f} s")
    dialog.reject()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path)
    given = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    _application = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TALELOOM_HOME"] = folder
        with closing(Story(Path(folder, "Book.tale"))) as story:
            story.type(0, 0, read_text(given.book))
            for name in DESIGNS:
                begun = time.perf_counter()
                pdf = exported(story, "pdf", options=ExportOptions(for_printer=True, design=name))
                print(f"{name}: {page_count(pdf)} pages in {time.perf_counter() - begun:.1f} s")
            time_pages(story)


if __name__ == "__main__":
    main()
