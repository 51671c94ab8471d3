"""Turns what the writer asks for into requests for the generation loop."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import takewhile
from typing import Any

from taleloom.app.context.assembly import Context
from taleloom.app.context.builder import build_context
from taleloom.app.context.excerpt import CHARACTERS_PER_TOKEN, Excerpt, excerpt_before
from taleloom.app.context.reading import words_after, words_read
from taleloom.app.context.scene_plan import Share, plan_at
from taleloom.app.generation.quotations import LOOKED_BACK, Quotations
from taleloom.app.generation.request import Request
from taleloom.app.language.english.narration import person_of
from taleloom.app.language.english.narrator import to_first_person
from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.story.content.pictures import marks_in
from taleloom.app.story.derived.own_words import OwnWords
from taleloom.app.story.derived.withholding import is_left_out, kept_apart, withheld
from taleloom.app.story.editing import formatting
from taleloom.app.story.history.steps import Edit, Kind
from taleloom.app.story.outline.left_out_guard import LeftOutError
from taleloom.app.story.outline.lines import markers
from taleloom.app.story.story import Story
from taleloom.app.text.speech import foreign_marks, open_quotes
from taleloom.app.text.styled import Styled
from taleloom.app.writing.asking.instructions import revision
from taleloom.app.writing.asking.pictures import description, last_picture, pictures_first
from taleloom.app.writing.directing.beat_ends import settings_for
from taleloom.app.writing.directing.beats import (
    checked_beat,
    directed,
    gaps_at,
    scene_after,
    text_after,
)
from taleloom.app.writing.directing.drafted import direction_of
from taleloom.app.writing.passage.modes import banned_opening, mode_stops
from taleloom.app.writing.passage.no_chapters import NoChapters
from taleloom.app.writing.worn_phrases import with_worn_phrases_banned
from taleloom.backends.interface.model import AnyModel, Prompt
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.tokenizer.base import Tokenizer
from taleloom.backends.vision.encoder import picture_encoder_of

NEARLY_FULL = 0.8
CROSSES_LEFT_OUT = "The selection takes in text that is left out. Revise each side of it by itself."
TAKES_HEADING = (
    "The selection takes in a heading or a scene break that decides what is left out. "
    "Select only the text."
)

Build = Callable[[Excerpt, GenerationSettings, int], tuple[Request, Context]]
"""Makes the request for a continuation, given a context limit."""


@dataclass(frozen=True)
class Task:
    """Text to be generated in place of characters [start, end), which begins with `opening`."""

    kind: Kind
    start: int
    end: int
    opening: str = ""
    beat: str = ""  # what is to happen
    bridges: bool = False  # it is to lead into the text that follows
    instruction: str = ""  # of a custom revision
    closing: str = ""  # what the generated text is to end with
    share: Share | None = None  # of a draft, if its beat is one of a scene's

    @property
    def is_for_scripts(self) -> bool:
        """Whether scripts take part, which they do not in revising or bridging."""
        return self.kind == "write" and not self.bridges and not self.redrafts

    @property
    def redrafts(self) -> bool:
        """Whether it writes a beat of a draft anew, in the place of the old text."""
        return self.share is not None and self.start < self.end

    @property
    def direction(self) -> dict[str, Any]:
        """What a retry needs besides the step, as JSON."""
        names = ["beat", "bridges", "instruction"]
        direction = {name: getattr(self, name) for name in names if getattr(self, name)}
        return direction | {"share": asdict(self.share)} if self.share else direction


@dataclass(frozen=True)
class TaskInput:
    """All that a task needs of its story, so that another thread can carry it out."""

    task: Task
    excerpt: Excerpt
    selected: str
    settings: GenerationSettings


def write_at(position: int) -> Task:
    """Gives the task of writing on from just this place."""
    return Task("write", position, position)


def write_here(story: Story, position: int) -> Task:
    """Gives the task of writing at a place, or below it if it is in a heading or a scene break."""
    if formatting.look_at(story, position) in formatting.OF_TEXT:
        return write_at(position)
    _, end = formatting.line_at(story, position)
    return Task("write", end, end, opening=formatting.paragraph_break(story, end))


def write_directed(story: Story, position: int, beat: str = "", bridges: bool = False) -> Task:
    """Gives the task of writing a beat or a bridge at a place, or with neither, `write_here`."""
    task = write_here(story, position)
    beat = checked_beat(beat)
    if not (beat or bridges) or story.notes.mode != "story":
        return replace(task, beat=beat, bridges=bridges)
    opening, closing = gaps_at(story, task.start)
    return replace(
        task, opening=task.opening or opening, beat=beat, bridges=bridges, closing=closing
    )


def revise(story: Story, kind: Kind, start: int, end: int, instruction: str = "") -> Task:
    """Gives the task of revising a selection.

    Its outer spaces and line breaks stay as they are, and its pictures go first.
    """
    text = story.passages.slice(start, end)
    first = start + len(text) - len(text.lstrip())
    opening = pictures_first(marks_in(text))
    return Task(kind, first, first + len(text.strip()), opening, instruction=instruction)


def check_replaceable(story: Story, start: int, end: int) -> None:
    """Refuses a selection whose revision would lose left-out text, or carry any into the book."""
    if any(span.start < end and start < span.end for span in withheld(story, (start, end))):
        raise TaleloomError(CROSSES_LEFT_OUT)
    replacement = Edit(start, story.passages.styled(start, end), Styled("Revised."))
    stays_left_out = is_left_out(story, start)
    try:
        needs_marks = len(kept_apart(story, [replacement])) > 1
    except LeftOutError as error:
        raise TaleloomError(TAKES_HEADING) from error
    if needs_marks or (stays_left_out and markers(replacement.removed)):
        raise TaleloomError(TAKES_HEADING)


def take_back(story: Story) -> Task | None:
    """Undoes the last step if it was generated, and gives the task that would write it anew.

    What the writer has changed in the notes and the lore since then stays.
    """
    if not (step := story.history.last_passage):
        return None
    lineage = story.history.lineage(story.history.current)
    since = list(takewhile(lambda each: each is not step, lineage))
    with story.transaction():
        story.go_to(step.parent)
        for noted in reversed(since):
            story.add_step("note", [], noted.changes)
    start, removed, inserted = step.edits[0]
    below = write_here(story, start)
    direction = direction_of(story, step.id)
    if step.kind == "write" and direction and not removed:
        share = direction.pop("share", None)
        return replace(write_directed(story, start, **direction), share=share)
    if step.kind == "write" and not removed and below.opening and inserted[:1] == "\n":
        return below
    opening = pictures_first(marks_in(removed))
    return Task(step.kind, start, start + len(removed), opening, **direction)


def put_back(story: Story, retried: int, taken_back: int) -> bool:
    """Returns to the step that was retried, if only scripts have done anything since."""
    steps = story.history.lineage(story.history.current)
    since = list(takewhile(lambda step: step.id > taken_back, steps))
    start = since[-1].parent if since else story.history.current
    is_untouched = start == taken_back and all(step.kind == "script" for step in since)
    if retried == taken_back or not is_untouched:
        return False
    story.go_to(retried)
    return True


def task_input(
    story: Story, task: Task, settings: GenerationSettings, context_limit: int
) -> TaskInput:
    """Copies from the story all that the model is to read for a task."""
    if task.start < task.end:
        check_replaceable(story, task.start, task.end)
    excerpt = excerpt_before(story, task.start, context_limit, asked=(task.start, task.end))
    following = ""
    if task.bridges:
        following = text_after(story, task.start, task.end)
    elif task.kind != "write":
        unread = withheld(story, (task.start, task.end))
        following = words_after(story, task.end, context_limit * CHARACTERS_PER_TOKEN, unread)
    elif task.redrafts:
        following = scene_after(story, task.start, task.end)
    if task.bridges and not following:
        raise TaleloomError("There is no text after that place for a bridge to lead into.")
    excerpt = replace(
        excerpt,
        text=excerpt.text + task.opening,
        beat=task.beat,
        following=following,
        open_quotes=_quotes_closed_later(story, task),
        own_words=OwnWords(story),
        voice_id=story.identity,
    )
    if task.share:
        plan = plan_at(story, task.start, task.beat, task.share, context_limit)
        excerpt = replace(excerpt, plan=plan)
        settings = settings_for(task.share, settings, context_limit)
    if task.beat and excerpt.point_of_view and person_of(excerpt.text) == "first":
        excerpt = _told_by_narrator(excerpt)
    selected = words_read(story, task.start, task.end) if task.start < task.end else ""
    return TaskInput(task, excerpt, selected, settings)


def _told_by_narrator(excerpt: Excerpt) -> Excerpt:
    """Puts “I” for the narrator's name in an excerpt's beats. The name still fires lore."""
    as_i = partial(to_first_person, excerpt.point_of_view)
    plan = excerpt.plan
    if plan:
        done = tuple(map(as_i, plan.done))
        plan = replace(plan, done=done, to_come=tuple(map(as_i, plan.to_come)))
    return replace(excerpt, beat=as_i(excerpt.beat), plan=plan, also_scanned=excerpt.beat)


def _quotes_closed_later(story: Story, task: Task) -> int:
    """Counts the quotations that are open at a task's end, and that its passage is not to close."""
    before = story.passages.slice(max(0, task.end - LOOKED_BACK), task.end)
    after = story.passages.slice(task.end, task.end + LOOKED_BACK)
    goes_on = task.kind != "write" or after.partition("\n")[0].strip()
    return len(open_quotes(before.rpartition("\n")[2])) if goes_on else 0


def continuation(
    model: AnyModel,
    excerpt: Excerpt,
    settings: GenerationSettings,
    *,
    raw: bool = False,
    limit: int | None = None,
) -> tuple[Request, Context]:
    """Makes the request to go on from an excerpt, and gives the context that it reads.

    `limit` stands in for the model's context limit.
    """
    context = build_context(
        model.tokenizer,
        with_recall(excerpt, settings),
        limit=limit or model.context_limit,
        reserved=settings.most_tokens,
        raw=raw,
        picture_encoder=picture_encoder_of(model),
        picture_tokens=settings.picture_tokens,
        framing=settings.framing,
    )
    request = Request(
        Prompt(context.tokens),
        replace(settings, stop=settings.stop + mode_stops(excerpt.notes)),
        banned_opening=banned_opening(excerpt.notes, excerpt.text),
        space_typed=context.space_typed,
        blank_page=not excerpt.text,
        heals=not raw and bool(excerpt.text),
        quoted=context.tokens_of("recall"),
    )
    if excerpt.own_words and excerpt.notes.mode == "story" and not raw:
        request = replace(
            request,
            bans=(NoChapters(begins_line=not _last_line(excerpt)),),
            banned_signs=foreign_marks(excerpt.text[-LOOKED_BACK:]),
        )
    if excerpt.beat or excerpt.following:
        request = directed(request, model, excerpt, context)
    return _as_prose(request, excerpt), context


def _as_prose(request: Request, excerpt: Excerpt) -> Request:
    """Has a request keep to the story's voice, shun worn phrases, and close its speech."""
    if request.settings.voice:
        request = replace(request, voice_id=excerpt.voice_id)
    if request.settings.ending != "cut":
        request = replace(request, quotations=Quotations(_last_line(excerpt), excerpt.open_quotes))
    return with_worn_phrases_banned(request, excerpt)


def _last_line(excerpt: Excerpt) -> str:
    """Gives the paragraph that a passage goes on with, which is empty if it begins one."""
    return excerpt.text[-LOOKED_BACK:].rpartition("\n")[2]


def outgrows(tokenizer: Tokenizer, excerpt: Excerpt, room: int) -> bool:
    """Tells whether some of the story is, or may soon be, too far back for the model to read."""
    tokens = tokenizer.count(excerpt.notes.memory + excerpt.text, room)
    is_cut = bool(excerpt.offset or excerpt.layout.start)
    return is_cut or excerpt.is_sequel or tokens > NEARLY_FULL * room


def with_recall(excerpt: Excerpt, settings: GenerationSettings) -> Excerpt:
    """Gives the excerpt, without its recall and synopses if the settings turn recall off."""
    return excerpt if settings.recall else replace(excerpt, recall=None, synopses=None)


def builder(model: AnyModel, raw: bool = False) -> Build:
    """Gives the function that makes this model's continuations."""

    def build(
        excerpt: Excerpt, settings: GenerationSettings, limit: int
    ) -> tuple[Request, Context]:
        """Makes the request and the context that continue an excerpt."""
        return continuation(model, excerpt, settings, raw=raw, limit=limit)

    return build


def request_for(
    loaded: LoadedModel, asked: TaskInput, raw: bool = False
) -> tuple[Request, Context | None]:
    """Makes the request for any task. Only one that writes on has a context to show."""
    task = asked.task
    if task.kind == "write":
        return continuation(loaded.model, asked.excerpt, asked.settings, raw=raw)
    if task.kind == "describe":
        return description(loaded, last_picture(asked.excerpt), "prose", asked.settings), None
    request = revision(
        loaded,
        task.kind,
        asked.selected,
        asked.settings,
        around=asked.excerpt,
        order=task.instruction,
    )
    if loaded.server and not loaded.server.continues_replies:  # a ban would end the answer
        request = replace(request, settings=replace(request.settings, ban_worn_phrases=False))
    return _as_prose(request, asked.excerpt), None
