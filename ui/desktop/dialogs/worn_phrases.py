"""The writer's list of worn phrases, and the switch that bans them in this story."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QWidget

from taleloom.app.story.story import Story
from taleloom.app.writing.worn_phrases import keep_worn_phrases, worn_phrases
from taleloom.ui.desktop.widgets.basic import Banner, Button, Dialog, TextBox, column, faint_label

SIZE = (440, 520)
ABOUT = (
    "One on each line. They count in any case, and with any ending. X or Y stands for a few "
    "words. A phrase that you use in a story is not banned there. All stories share the list."
)


class WornPhrasesDialog(Dialog):
    """A dialog that edits the list of worn phrases, and bans them in this story or not."""

    def __init__(self, parent: QWidget, story: Story) -> None:
        super().__init__(parent, "Worn Phrases", SIZE)
        self._story = story
        self.banner = Banner()
        self.switch = QCheckBox("The model may not write them in this story")
        self.switch.setChecked(story.settings.ban_worn_phrases)
        self.phrases = TextBox("Worn phrases")
        self.phrases.show_text("\n".join(worn_phrases()))
        buttons = self.buttons(Button.Ok | Button.Cancel, self._keep)
        column(self, self.banner, self.switch, faint_label(ABOUT), self.phrases, buttons)

    def _keep(self) -> None:
        """Stores the list and the story's switch, and closes the dialog."""
        with self.banner.catching():
            keep_worn_phrases(self.phrases.toPlainText())
            is_on = self.switch.isChecked()
            self._story.set_settings(replace(self._story.settings, ban_worn_phrases=is_on))
            self.accept()
