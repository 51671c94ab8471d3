"""Decides where a beat of a draft ends: once it has been told, at the end of a paragraph."""

import re
from dataclasses import dataclass, replace

from taleloom.app.context.scene_plan import Share
from taleloom.app.generation.request import Completion, Verdict
from taleloom.app.language import prompts
from taleloom.app.language.english.narrator import CLAUSE_OPENING
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.text.prose import count_words, sentence_ends
from taleloom.app.writing.directing.slips import key_stems

# As multiples of a passage's share of the words: from where the model may end it, from where it
# ends if it seems to be told, from where it ends in any case, and where a paragraph is cut short.
LEAST = 0.5
ENOUGH = 0.85
AMPLE = 1.4
MOST = 1.8
TOLD_SHARE = 0.55
TOKENS_A_WORD = 1.4
LEAST_TOKENS = 16
CONTEXT_SHARE = 1 / 4  # that one passage may take
_LATER_LINE = re.compile(r"\n *(\S.*)")


def most_words(context_limit: int) -> int:
    """Gives the largest share of words that one passage can be given."""
    return max(1, int(context_limit * CONTEXT_SHARE / TOKENS_A_WORD / MOST))


def settings_for(
    share: Share, settings: GenerationSettings, context_limit: int
) -> GenerationSettings:
    """Gives the settings with room for a passage of a draft."""
    tokens = max(int(share.words * MOST * TOKENS_A_WORD), LEAST_TOKENS)
    tokens = min(tokens, int(context_limit * CONTEXT_SHARE))
    return replace(settings, tokens=tokens, ending="finish", single_line=False)


def told_share(beat: str, text: str) -> float:
    """Estimates how much of a beat a text tells, from 0 to 1, by its key words in any tense.

    The clause that is told least counts for half, so that a beat does not end halfway.
    """
    written = key_stems(text)

    def share_of(words: str) -> float:
        """Gives the share of some words' key words that the text has."""
        wanted = key_stems(words)
        return len(wanted & written) / len(wanted) if wanted else 1

    clauses = [each for each in CLAUSE_OPENING.split(beat) if len(key_stems(each)) > 1]
    return (share_of(beat) + min(map(share_of, clauses or [beat]))) / 2


@dataclass(frozen=True)
class EarlyAfterword:
    """The ban on a scene break or an afterword, while a passage is too short to end at one."""

    share: Share

    def find(self, text: str, checked: int) -> int | None:
        """Finds where such a line begins, given that `checked` characters hold none."""
        for line in _LATER_LINE.finditer(text, max(0, text.rfind("\n", 0, checked))):
            if line[1].startswith(prompts.PASSAGE_AFTERWORDS) and self._is_early(line):
                return line.start(1)
        return None

    def find_opening(self, text: str) -> int:
        """Finds where the last line begins if it may become such a one, or gives the length."""
        line = _LATER_LINE.match(text, max(0, text.rfind("\n")))
        may_be = line and any(each.startswith(line[1]) for each in prompts.PASSAGE_AFTERWORDS)
        return line.start(1) if line and may_be and self._is_early(line) else len(text)

    def _is_early(self, line: re.Match[str]) -> bool:
        """Tells whether too few words stand before a line."""
        return count_words(line.string[: line.start()]) < LEAST * self.share.words


class BeatEnd:
    """The stopper of one beat's passages. The model may also end one by itself."""

    def __init__(self, beat: str, share: Share) -> None:
        self._beat = beat
        self._share = share

    def may_end(self, text: str) -> bool:
        """Tells whether the model may end a passage here: after a sentence, and not too soon."""
        text = text.rstrip()
        line_start = text.rfind("\n") + 1
        is_whole = len(text) in dict(sentence_ends(text, line_start))
        return is_whole and count_words(text) >= LEAST * self._share.words

    def __call__(self, passage: Completion) -> Verdict | None:
        """Ends a passage with the paragraph in which it has become long enough, or been told."""
        text = passage.text.rstrip()
        if "\n" not in passage.text[len(text) :]:
            return None
        length = count_words(text) / self._share.words
        is_told = self._share.runs_on or told_share(self._beat, text) >= TOLD_SHARE
        is_due = length >= (ENOUGH if is_told else AMPLE)
        return Verdict("length" if is_due and not text.endswith((":", ",")) else None, len(text))
