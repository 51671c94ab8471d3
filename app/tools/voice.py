"""Learns a story's voice from the writer's own words: in it, its series and other manuscripts."""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from taleloom.app.models.loading import LoadedModel
from taleloom.app.recall.series import Series
from taleloom.app.saving.contexts import forget_voices
from taleloom.app.saving.database import SUFFIX
from taleloom.app.settings import preferences
from taleloom.app.story.derived.own_words import OwnWords
from taleloom.app.story.files.library import open_to_read
from taleloom.app.story.story import Story
from taleloom.app.text.prose import count_words
from taleloom.app.writing.voice.files import VoiceFiles, copy_voices
from taleloom.app.writing.voice.fitting import fitted_voice
from taleloom.app.writing.voice.learnt import Habit, LearntVoice
from taleloom.app.writing.voice.reading import Reading, SectionReader, checksum, sections_of
from taleloom.backends.system.errors import Cancelled, TaleloomError
from taleloom.backends.system.progress import Progress

LEAST_WORDS = 500
MOST_SECTIONS = 250  # about 200,000 words; of a longer text, a sample is read
MOST_MANUSCRIPTS = 20
FIRST_FIT = 8  # sections, after which a voice can be used while the rest is read
STAGE = "Learning your voice"
NEEDS_LOCAL = "A voice is learnt by a model on this computer. A server can then use it."

Begun = dict[tuple[str, str], SectionReader]  # by model and section


def manuscripts_of(story: Story) -> list[Path] | None:
    """Lists a voice's other manuscripts that are still there. None if the story learns no voice."""
    return _manuscripts_for(story.identity)


def _manuscripts_for(story_id: str) -> list[Path] | None:
    """Lists the other manuscripts of the story with an identity, or gives None."""
    chosen = preferences.VOICES.get().get(story_id)
    if not isinstance(chosen, list):
        return None
    return [path for each in chosen if (path := Path(str(each))).exists()]


def keep_manuscripts(story: Story, paths: list[Path]) -> None:
    """Has a story learn its voice from now on, from these manuscripts too."""
    names = list(dict.fromkeys(str(path.absolute()) for path in paths))
    if len(names) > MOST_MANUSCRIPTS:
        raise TaleloomError(f"A voice is learnt from up to {MOST_MANUSCRIPTS} other manuscripts.")
    if not preferences.VOICES.set(preferences.VOICES.get() | {story.identity: names}):
        raise TaleloomError("The choice cannot be saved: the settings folder cannot be written.")


def inherit_voice(story: Story, earlier_id: str) -> None:
    """Gives a story without a voice that of an earlier book, with its other manuscripts."""
    manuscripts = _manuscripts_for(earlier_id)
    if manuscripts is not None and manuscripts_of(story) is None:
        keep_manuscripts(story, manuscripts)
        copy_voices(earlier_id, story.identity)


def forget_voice(story: Story) -> None:
    """Deletes what every model has learnt for a story, and has it learn no more."""
    chosen = preferences.VOICES.get()
    chosen.pop(story.identity, None)
    preferences.VOICES.set(chosen)
    forget_voices(story.identity)


def in_words(habit: Habit) -> str:
    """Says how a writer's use of a word differs from the model's."""
    if not habit.uses:
        return f"You never write “{habit.word}”."
    if habit.uses < habit.expected:
        return f"The model writes “{habit.word}” {_times(habit.expected / habit.uses)} as often."
    times = _times(habit.uses / max(habit.expected, 1))
    return f"You write “{habit.word}” {times} as often as the model."


def _times(ratio: float) -> str:
    """Words a ratio, roughly."""
    return "twice" if ratio < 2.5 else f"{ratio:.0f} times"


class VoiceLesson:
    """The learning of a story's voice. It copies what it needs, so any thread may run it."""

    def __init__(self, story: Story, manuscripts: list[Path], begun: Begun | None = None) -> None:
        """Takes the story's words. A section that is left half read stays in `begun`."""
        self._begun = {} if begun is None else begun
        self._story_id = story.identity
        self._own_words = OwnWords(story)
        self._manuscripts = manuscripts
        self._series = Series.of(story)

    def sections(self, stopped: Callable[[], bool] = lambda: False) -> list[str]:
        """Lists the sections to learn from, or refuses if they have too few words."""
        texts = self._own_words.stretches()
        for path in [*(book.path for book in self._series.books()), *self._manuscripts]:
            _give_way_if(stopped)
            texts += _writers_words_in(path)
        # The order of their checksums spreads the first sections over the book, and is stable.
        sections = sorted(set(sections_of(texts)), key=checksum)[:MOST_SECTIONS]
        words = sum(map(count_words, sections))
        if words < LEAST_WORDS:
            raise TaleloomError(
                f"A voice needs at least {LEAST_WORDS} words of your own, in whole paragraphs, "
                f"and there are {words}. Write more, or add another manuscript."
            )
        return sections

    def learn(
        self, loaded: LoadedModel, progress: Progress, stopped: Callable[[], bool] = lambda: False
    ) -> LearntVoice:
        """Reads the sections that the model has not read before, and saves the voice.

        If it is stopped it raises `Cancelled`, and what it has read is kept for the next time.
        """
        if loaded.server:
            raise TaleloomError(NEEDS_LOCAL)
        sections = self.sections(stopped)
        files = VoiceFiles(self._story_id, loaded)
        earlier = [VoiceFiles(book.identity, loaded) for book in self._series.books()]
        readings: dict[str, Reading] = {}

        def keep_voice() -> LearntVoice:
            """Works out the voice of the readings so far, and saves it unless stopped meanwhile."""
            _give_way_if(stopped)
            voice = fitted_voice(loaded.model.tokenizer, loaded.model.vocabulary_size, readings)
            _give_way_if(stopped)
            files.keep_voice(voice)
            return voice

        def advanced(share: float) -> None:
            """Reports the progress, given the share of the present section that is read."""
            progress(STAGE, int(100 * (len(readings) + share)), 100 * len(sections))

        is_new = files.voice() is None
        for section in sections:
            _give_way_if(stopped)
            known = (each.reading(section) for each in [files, *earlier])
            reading = next(filter(None, known), None)
            if reading is None:
                advanced(0)
                key = (loaded.identity, section)
                reader = self._begun.setdefault(key, SectionReader(section))
                reading = reader.read(loaded, stopped, advanced)
                _give_way_if(stopped)
                files.keep_reading(section, reading)
                del self._begun[key]
            readings[section] = reading
            if is_new and len(readings) == FIRST_FIT:
                keep_voice()
        voice = keep_voice()
        files.keep_only(sections)
        self._begun.clear()
        return voice


def _give_way_if(stopped: Callable[[], bool]) -> None:
    """Raises `Cancelled` if the learning is to stop."""
    if stopped():
        raise Cancelled


def _writers_words_in(path: Path) -> list[str]:
    """Gives the stretches of another story or manuscript that a writer wrote."""
    if path.suffix.lower() == SUFFIX:
        with closing(open_to_read(path)) as story:
            return OwnWords(story).stretches()
    from taleloom.app.formats.importing import add_to
    from taleloom.app.formats.read.detect import read_foreign

    imported = read_foreign(path)
    imported.presets = []  # which would join the writer's own
    with TemporaryDirectory() as folder:
        story = Story(Path(folder, f"manuscript{SUFFIX}"), deferred=True)
        try:
            add_to(story, imported, path)
            return OwnWords(story).stretches()
        finally:
            story.discard()
