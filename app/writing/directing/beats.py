"""Beats and bridges: where their passages go, and what is asked of the model for them."""

import re
from dataclasses import replace

from taleloom.app.context.assembly import Context
from taleloom.app.context.excerpt import Excerpt
from taleloom.app.context.reading import words_after
from taleloom.app.context.scene_plan import one_line
from taleloom.app.generation.request import Request
from taleloom.app.language import prompts
from taleloom.app.settings.groups import MAX_ITEM_LENGTH, MAX_ITEMS
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.derived.withholding import withheld
from taleloom.app.story.editing import formatting
from taleloom.app.story.outline.entries import entry_at
from taleloom.app.story.outline.lines import markers
from taleloom.app.story.story import Story
from taleloom.app.text.prose import sentence_ends
from taleloom.app.writing.directing.beat_ends import BeatEnd, EarlyAfterword
from taleloom.app.writing.directing.slips import Slips
from taleloom.app.writing.directing.steering import Steering
from taleloom.backends.interface.model import AnyModel
from taleloom.backends.interface.server import ServerModel
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.tokenizer.chat_template import THOUGHT_MARKS

LONGEST_BEAT = 2000
LOOKED_AT = 2000  # characters on each side of the place
LEAST_FOLLOWING = 150  # characters of the text that a bridge leads into
MOST_FOLLOWING = 400
COPIED_WORDS = 5  # of the following text in a row, which a bridge may not write


def checked_beat(text: str) -> str:
    """Gives a beat on one line and without pictures, or refuses one that is too long."""
    if len(text) > LONGEST_BEAT:
        raise TaleloomError(f"A beat takes up to {LONGEST_BEAT:,} characters.")
    return one_line(text)


def gaps_at(story: Story, position: int) -> tuple[str, str]:
    """Gives the line breaks that go before and after a directed passage.

    At a paragraph's edge, the passage becomes a paragraph of its own.
    """
    before = story.passages.slice(max(0, position - LOOKED_AT), position)
    after = story.passages.slice(position, min(position + LOOKED_AT, story.length))
    line = before.rpartition("\n")[2].rstrip()
    ends_line = not after.partition("\n")[0].strip()
    ends_sentence = line.endswith(":") or len(line) in dict(sentence_ends(line))
    if line and not (ends_line and ends_sentence):
        return "", ""
    gap = formatting.paragraph_break(story, position)
    breaks_above = len(before) - len(before.rstrip("\n"))
    breaks_below = len(after) - len(after.lstrip("\n"))
    opening = gap[breaks_above:] if before.strip() else ""
    closing = gap[breaks_below:] if after.strip() else ""
    return opening, closing


def scene_after(story: Story, start: int, end: int) -> str:
    """Gives the first sentences after the range that is being written, within its scene."""
    entry = entry_at(story.entries(), start)
    return text_after(story, start, end, most=min(entry.end - end, LOOKED_AT) if entry else 0)


def text_after(story: Story, start: int, end: int, most: int = LOOKED_AT) -> str:
    """Gives the first sentences after the range that is being written, without headings."""
    unread = withheld(story, (start, end))
    text = without_marks(words_after(story, end, most, unread))
    for first, last, _ in reversed(markers(text)):
        text = text[:first] + text[last:]
    text = re.sub(r"\n{3,}", "\n\n", text).strip()
    if ends := [at for at, _ in sentence_ends(text) if LEAST_FOLLOWING <= at <= MOST_FOLLOWING]:
        return text[: ends[-1]]
    last_space = text.rfind(" ", 0, MOST_FOLLOWING)
    if len(text) > MOST_FOLLOWING and last_space > 0:
        return text[:last_space]
    return text[:MOST_FOLLOWING]


def directed(request: Request, model: AnyModel, excerpt: Excerpt, context: Context) -> Request:
    """Has a request keep to its beat or its bridge, and bars what an assistant would add."""
    stop = list(request.settings.stop)
    for afterword in prompts.PASSAGE_AFTERWORDS:
        stop += [f"\n\n{afterword}", f"\n{afterword}"]
    ban = [*request.settings.ban, *_runs_of_words(excerpt.following)]
    settings = replace(request.settings, stop=tuple(stop[:MAX_ITEMS]), ban=tuple(ban[:MAX_ITEMS]))
    request = replace(
        request,
        settings=settings,
        guidance=_steering(model, excerpt, context, settings.beat_guidance),
        preambles=prompts.PASSAGE_PREAMBLES + THOUGHT_MARKS,
        slips=Slips(excerpt),
        unpenalised=context.tokens_of("plan", "beat"),
    )
    if not excerpt.plan:
        return request
    end = BeatEnd(excerpt.beat, excerpt.plan.share)
    return replace(
        request,
        stoppers=[*request.stoppers, end],
        bans=(*request.bans, EarlyAfterword(excerpt.plan.share)),
        may_end=end.may_end,
    )


def _runs_of_words(text: str) -> list[str]:
    """Lists every run of a text's words that is long enough to count as copied."""
    words = text.split()
    starts = range(len(words) - COPIED_WORDS + 1)
    return [" ".join(words[start : start + COPIED_WORDS])[:MAX_ITEM_LENGTH] for start in starts]


def _steering(
    model: AnyModel, excerpt: Excerpt, context: Context, strength: float
) -> Steering | None:
    """Makes the guidance towards the beat. A server can have none."""
    if not excerpt.beat or not strength or isinstance(model, ServerModel):
        return None
    return Steering(model.tokenizer, context, beat=excerpt.beat, strength=strength)
