"""Shows what the model has learnt of the writer's voice, with its sources and its strength."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QListWidget, QSlider, QWidget

from taleloom.app.story.story import Story
from taleloom.app.tools import voice as voices
from taleloom.ui.desktop.state.voice import VoiceLearner
from taleloom.ui.desktop.widgets.basic import (
    Banner,
    Button,
    Dialog,
    column,
    faint_label,
    named,
    plain_label,
    push_button,
    row,
)

SIZE = (700, 560)
SOURCES_HEIGHT = 72
STEPS_TO_ONE = 4  # of the slider
MOST_STRENGTH = 3
ABOUT = (
    "The model reads your own words once, and learns which words you use more and less than it "
    "does. It reads while it has nothing else to do, so you can close this and write."
)
THIS_STORY = "This story and any before it, without the model's words and what is left out"


class VoiceDialog(Dialog):
    """A dialog that starts the learning of a voice, and lists the habits that it has found."""

    def __init__(self, parent: QWidget, story: Story, learner: VoiceLearner) -> None:
        super().__init__(parent, "Your Voice", SIZE)
        self._story = story
        self._learner = learner
        self.banner = Banner()
        self.state = plain_label()
        self.sources = named("What it learns from", QListWidget())
        self.sources.setFixedHeight(SOURCES_HEIGHT)
        self.sources.currentRowChanged.connect(self._enable_removing)
        self.raised = named("Words of yours", QListWidget())
        self.lowered = named("Words of the model's", QListWidget())
        self.learn = push_button("Learn", self._learn_or_pause)
        self.remove = push_button("Remove", self._remove_manuscript)
        self.forget = push_button("Forget the Voice", learner.forget)
        self.strength = named("Strength", QSlider(Qt.Orientation.Horizontal))
        self.strength.setRange(0, MOST_STRENGTH * STEPS_TO_ONE)
        settings = story.settings
        self.strength.setValue(round(settings.voice * settings.voice_strength * STEPS_TO_ONE))
        self.strength.valueChanged.connect(self._keep_strength)
        self.strength_in_words = plain_label()
        learner.changed.connect(self._refresh)
        learner.failed.connect(self.banner.show_error)
        learner.progressed.connect(self._show_progress)
        self._lay_out()
        self._refresh()
        self._show_strength()
        self.learn.setFocus()

    def add_manuscripts(self, paths: list[Path]) -> None:
        """Adds manuscripts to learn from, and learns."""
        self._keep_manuscripts([*(voices.manuscripts_of(self._story) or []), *paths])

    def _lay_out(self) -> None:
        """Puts the sources above the habits, and the strength below them."""
        choosing = row(push_button("Add a Manuscript…", self._choose_manuscripts), self.remove)
        choosing.addStretch()
        choosing.addWidget(self.learn)
        strength = row(plain_label("Strength"), self.strength, self.strength_in_words)
        strength.setStretchFactor(self.strength, 1)
        column(
            self,
            self.banner,
            faint_label(ABOUT),
            plain_label("It learns from"),
            self.sources,
            choosing,
            self.state,
            row(faint_label("Raised: your words"), faint_label("Lowered: the model's words")),
            row(self.raised, self.lowered),
            strength,
            row(self.forget, self.buttons(Button.Close, self.accept)),
        )

    def _refresh(self) -> None:
        """Shows the sources and the voice as they stand."""
        learnt = self._learner.learnt
        manuscripts = voices.manuscripts_of(self._story)
        self.sources.clear()
        self.sources.addItems([THIS_STORY, *(path.name for path in manuscripts or [])])
        self._enable_removing()
        self.raised.clear()
        self.lowered.clear()
        if learnt:
            self.raised.addItems([voices.in_words(habit) for habit in learnt.raised])
            self.lowered.addItems([voices.in_words(habit) for habit in learnt.lowered])
        if self._learner.is_asked:
            self.state.setText(f"{voices.STAGE}…")
        elif learnt:
            self.state.setText(f"Learnt from {learnt.words:,} words of yours.")
        else:
            self.state.setText("This model has not learnt your voice yet.")
        self.learn.setText("Pause" if self._learner.is_asked else "Learn")
        self.forget.setEnabled(manuscripts is not None)

    def _enable_removing(self) -> None:
        """Lets a manuscript be removed if one is chosen."""
        self.remove.setEnabled(self.sources.currentRow() > 0)

    def _show_progress(self, progress: str) -> None:
        """Shows how far the reading is."""
        if progress and self._learner.is_asked:
            self.state.setText(progress)

    def _learn_or_pause(self) -> None:
        """Starts the learning, or pauses it."""
        self.banner.hide()
        with self.banner.catching():
            if self._learner.is_asked:
                self._learner.pause()
            else:
                self._learner.start()

    def _choose_manuscripts(self) -> None:
        """Asks for manuscripts to learn from."""
        names, _ = QFileDialog.getOpenFileNames(self, "Add a Manuscript of Yours")
        if names:
            self.add_manuscripts([Path(name) for name in names])

    def _remove_manuscript(self) -> None:
        """Takes the chosen manuscript off the list."""
        manuscripts = voices.manuscripts_of(self._story) or []
        del manuscripts[self.sources.currentRow() - 1]
        self._keep_manuscripts(manuscripts)

    def _keep_manuscripts(self, paths: list[Path]) -> None:
        """Stores the list of manuscripts, and learns anew."""
        self.banner.hide()
        with self.banner.catching():
            voices.keep_manuscripts(self._story, paths)
            self._learner.pause()
            self._learner.start()

    def _keep_strength(self) -> None:
        """Stores the slider's strength in the story's settings."""
        strength = self.strength.value() / STEPS_TO_ONE
        self._story.set_settings(replace(self._story.settings, voice=True, voice_strength=strength))
        self._show_strength()

    def _show_strength(self) -> None:
        """Names the slider's strength."""
        strength = self.strength.value() / STEPS_TO_ONE
        self.strength_in_words.setText(f"{strength:.0%}" if strength else "Off")
