"""Cards from the premise down, and a draft from a card. The writer edits what is proposed."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from taleloom.app.language.english.narration import person_of
from taleloom.app.saving.keys import UNADDED_CARDS
from taleloom.app.settings import preferences
from taleloom.app.story.editing.arranging import change_card
from taleloom.app.story.notes.noting import change_notes
from taleloom.app.story.outline.entries import Entry, all_of
from taleloom.app.story.story import Story
from taleloom.app.turn import scenes
from taleloom.app.writing.asking import planning, proposals
from taleloom.app.writing.asking.answers import items_in
from taleloom.app.writing.asking.planning import Level
from taleloom.ui.desktop.dialogs.asking import AskingDialog
from taleloom.ui.desktop.state.asker import Asker
from taleloom.ui.desktop.widgets.basic import (
    TextBox,
    check_box,
    column,
    faint_label,
    named,
    plain_label,
    row,
)

SIZE = (680, 520)
SOURCE_HEIGHT = 96
PREMISE_LABEL = "The book's premise"
NARRATION_CHARACTERS = 6000  # that tell in which person a book is written


class _PlanningDialog(AskingDialog):
    """A dialog in which the model proposes a list, an item a line, from a text and a number."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        asker: Asker,
        *,
        ask_label: str,
        take_label: str,
        source_label: str,
        number_label: str,
        list_label: str,
    ) -> None:
        super().__init__(parent, title, SIZE, asker, ask_label=ask_label, take_label=take_label)
        self._kept: list[str] = []  # the writer's own lines, which stay above a new proposal
        self.source = TextBox(source_label)
        self.list = TextBox(list_label)
        self.number = named(number_label, QSpinBox())
        self.source.setFixedHeight(SOURCE_HEIGHT)
        self.list.textChanged.connect(self.update_buttons)
        asker.grew.connect(self._show_proposal)
        asker.busy_changed.connect(self.list.setReadOnly)
        self.source_label = plain_label(source_label)
        self.middle = row(plain_label(number_label), self.number)
        self.middle.addStretch()
        self.middle.addWidget(self.ask_button)
        self.rows = column(
            self,
            self.banner,
            self.source_label,
            self.source,
            self.middle,
            plain_label(list_label),
            self.list,
            self.box,
            stretch={self.list: 1},
        )
        self.update_buttons()

    @property
    def lines(self) -> list[str]:
        """The items of the list, without blank lines."""
        lines = self.list.toPlainText().splitlines()
        return [line.strip() for line in lines if line.strip()]

    def has_answer(self) -> bool:
        """Tells whether the list has any item, proposed or typed."""
        return bool(self.lines)

    def propose(self, stage: str, proposal: proposals.Proposal) -> None:
        """Asks the model for a list. One that the writer has changed stays, above the new one."""
        if self.list.document().isModified():
            self._kept = self.lines
        self.asker.ask(stage, proposal.request, self._show_proposal)

    def _show_proposal(self, answer: str) -> None:
        """Shows the items of the model's answer so far, below the writer's own."""
        self.list.setPlainText("\n\n".join(self._kept + items_in(answer)))
        self.list.document().setModified(False)


class CardsDialog(_PlanningDialog):
    """A dialog that proposes the book's parts, chapters or scenes, each from what is above it."""

    warns_at_once = True

    def __init__(self, parent: QWidget, story: Story, asker: Asker, level: Level) -> None:
        super().__init__(
            parent,
            "Plan the Book",
            asker,
            ask_label="Propose",
            take_label="Add to the Book",
            source_label=PREMISE_LABEL,
            number_label="How many",
            list_label="The cards: a title, a colon and a synopsis each",
        )
        self._story = story
        self._levels = planning.levels(story)
        self.choice = named("What to plan", QComboBox())
        self.choice.addItems([each.title for each in self._levels])
        self.choice.setCurrentIndex(self._levels.index(level))
        self.choice.currentIndexChanged.connect(self._follow_choice)
        self.choice.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        asker.busy_changed.connect(self.choice.setDisabled)
        self.length = faint_label(f"for a book of {planning.planned_words(story):,} words")
        self.length.setWordWrap(False)
        self.length.setToolTip("Plan → Goals sets the book's length.")
        self.rows.insertWidget(1, self.choice)
        self.middle.insertWidget(2, self.length)
        self.source.typed.connect(self._keep_source)
        self.number.setRange(1, proposals.MOST_CARDS)
        self._follow_choice()
        self.list.setPlainText(story.stored(UNADDED_CARDS))
        self.list.document().setModified(True)
        self.source.setFocus()

    @property
    def level(self) -> Level:
        """The level that is chosen, with its entry as that stands in the story."""
        chosen = self._levels[self.choice.currentIndex()]
        id_ = chosen.within and chosen.within.id
        now = (entry for entry in all_of(self._story.entries()) if entry.id == id_)
        return replace(chosen, within=next(now, None))

    def ask(self) -> None:
        """Has the model propose as many cards as the writer wants."""
        level = self.level
        proposal = planning.plan_of(self._story, level, self.number.value())
        self.propose(f"Planning {level.role}s", proposal)

    def take(self) -> None:
        """Adds an entry to the book for each card, and closes the dialog."""
        planning.add_to_book(self._story, self.level, self.lines)
        self._story.store(UNADDED_CARDS, "")
        self.accept()

    def reject(self) -> None:
        """Closes the dialog. Cards that were not added are offered again the next time."""
        self._story.store(UNADDED_CARDS, self.list.toPlainText())
        super().reject()

    def _follow_choice(self) -> None:
        """Shows what the chosen level is planned from, and how many cards it usually takes."""
        level = self.level
        if whole := level.within:
            self.source_label.setText(f"What happens in this {whole.role}")
            self.source.show_text(whole.card.shown_synopsis)
        else:
            self.source_label.setText(PREMISE_LABEL)
            self.source.show_text(self._story.notes.premise)
        self.source.setPlaceholderText("Who wants what, and what stands in the way?")
        self.number.setValue(planning.usual_count(self._story, level))

    def _keep_source(self, text: str) -> None:
        """Stores the premise or the synopsis in the story as it is typed."""
        with self.banner.catching():
            if whole := self.level.within:
                change_card(self._story, whole, synopsis=text)
            else:
                change_notes(self._story, replace(self._story.notes, premise=text))


class DraftDialog(_PlanningDialog):
    """A dialog that settles a scene's beats and length, and starts its draft."""

    def __init__(
        self,
        parent: QWidget,
        story: Story,
        entry: Callable[[], Entry],
        asker: Asker,
        start: Callable[[scenes.SceneWriter], None],
    ) -> None:
        """Builds the dialog from the scene's card.

        `entry` gives the scene as it stands when called, and `start` begins its draft.
        """
        scene = entry()
        which = f"“{scene.label}”" if scene.title or scene.first_words else f"this {scene.role}"
        list_label = "The beats, one on each line"
        last_text = story.passages.slice(max(0, scene.end - NARRATION_CHARACTERS), scene.end)
        if person_of(last_text) == "first":
            list_label += ". Write “I” for the narrator, or the model may make two people of one"
        super().__init__(
            parent,
            f"Draft This {scene.role.capitalize()}",
            asker,
            ask_label="Propose Beats",
            take_label="Draft",
            source_label=f"What happens in {which}",
            number_label="Words",
            list_label=list_label,
        )
        self._story = story
        self._entry = entry
        self._start = start
        self._finished = scenes.finished_beats(story, scene)
        self.source.show_text(scene.card.shown_synopsis)
        if any(each.first_words for each in all_of([scene])):
            hint = faint_label("after the text that it has")
            hint.setWordWrap(False)
            self.middle.insertWidget(2, hint)
        self.goes_on = check_box("", is_on=True)
        self.rows.insertWidget(self.rows.indexOf(self.list) + 1, self.goes_on)
        self.list.setPlainText(scene.card.beats)
        self.list.textChanged.connect(self._offer_going_on)
        self._offer_going_on()
        self.list.document().setModified(True)
        self.list.setPlaceholderText("Type them, or have them proposed.")
        self.number.setRange(scenes.LEAST_WORDS, scenes.MOST_WORDS)
        self.number.setSingleStep(scenes.WORDS_A_BEAT)
        self.number.setValue(min(scenes.offered_words(story, scene), scenes.MOST_WORDS))
        if scene.card.shown_synopsis:
            self.ask_button.setFocus()
        else:
            self.list.setFocus()

    @property
    def _drafted(self) -> int:
        """How many of the list's first beats stand in the scene already."""
        return scenes.beats_drafted(self.lines, self._finished)

    def _offer_going_on(self) -> None:
        """Offers to pass over the beats that a stopped draft has written."""
        self.goes_on.setText(f"Go on from beat {self._drafted + 1}, since the draft stopped there")
        self.goes_on.setVisible(0 < self._drafted < len(self.lines))

    def ask(self) -> None:
        """Has the model propose as many beats as the scene's length needs."""
        count = scenes.beats_for(self.number.value())
        self.propose("Planning beats", proposals.beats_of(self._story, self._entry(), count))

    def take(self) -> None:
        """Closes the dialog and starts the draft, remembering its length for the next scene."""
        skipped = self._drafted if self.goes_on.isChecked() and not self.goes_on.isHidden() else 0
        words = self.number.value()
        writer = scenes.SceneWriter(self._story, self._entry(), self.lines, words, skipped)
        preferences.SCENE_WORDS.set(words)
        self.accept()
        self._start(writer)
