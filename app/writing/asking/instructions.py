"""Rewriting and summarising, through a model's chat template or else by a plain prompt."""

from dataclasses import dataclass, replace

from taleloom.app.context.excerpt import Excerpt
from taleloom.app.context.framing import chat_tokens
from taleloom.app.generation.request import Request
from taleloom.app.language import prompts
from taleloom.app.models.allowance import allowance_of
from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.notes.noting import change_notes
from taleloom.app.story.outline.lines import markers
from taleloom.app.story.story import Story
from taleloom.app.writing.asking.answers import (
    ADVICE,
    CHARACTERS_PER_TOKEN,
    NO_TEMPLATE,
    background,
    fitted_sections,
    stretches,
    where_honoured,
)
from taleloom.backends.interface.model import Prompt
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.tokenizer.base import Tokenizer
from taleloom.backends.tokenizer.chat_template import THOUGHT_MARKS

SPARE_TOKENS = 32
SUMMARY_TOKENS = 64
MOST_TEMPERATURE = 0.7
KEPT_TOKENS = 8  # in a row, by Shorten: the writer's own phrases, but not the whole of the text
LONGEST_INSTRUCTION = 2000  # characters
CUSTOM_GROWTH = 2.5
LEAST_CUSTOM_GROWTH = 1.2  # where the context has no room for more
CUSTOM_SPARE_TOKENS = 64
# Characters on each side of a passage that are read even if they lie outside its scene.
LEAST_BEFORE = 700
LEAST_AFTER = 250
# The most that is revised at once. A model drops or invents more, the longer the text is.
PART_TOKENS = 1500
PART_TOKENS_OF_SMALL = 400
SERVER_FRAME_TOKENS = 256  # are allowed for a template and an instruction


@dataclass(frozen=True)
class Instruction:
    """A way to revise or summarise a passage."""

    wording: str  # for a model with a chat template
    heading: str  # begins the answer; a model that only continues text has nothing else
    growth: float  # the longest answer, as a multiple of the text; 0 for a summary
    is_custom: bool = False  # it is the writer's own


INSTRUCTIONS = {
    "rewrite": Instruction(prompts.REWRITE, prompts.REWRITE_HEADING, growth=1.5),
    "expand": Instruction(prompts.EXPAND, prompts.EXPAND_HEADING, growth=3),
    "shorten": Instruction(prompts.SHORTEN, prompts.SHORTEN_HEADING, growth=0.6),
    "summarise": Instruction(prompts.SUMMARISE, prompts.SUMMARISE_HEADING, growth=0),
}


def checked_instruction(typed: str) -> Instruction:
    """Makes an instruction of the writer's words, or refuses them if empty or too long."""
    if not typed.strip():
        raise TaleloomError("Say how the text is to be revised.")
    if len(typed) > LONGEST_INSTRUCTION:
        raise TaleloomError(f"An instruction takes up to {LONGEST_INSTRUCTION:,} characters.")
    sentence = " ".join(without_marks(typed).split())
    if sentence[-1:].isalnum():
        sentence += "."
    wording = prompts.CUSTOM.format(instruction=sentence)
    return Instruction(wording, prompts.CUSTOM_HEADING, growth=CUSTOM_GROWTH, is_custom=True)


def revision(
    loaded: LoadedModel,
    kind: str,
    text: str,
    settings: GenerationSettings,
    around: Excerpt | None = None,
    order: str = "",
) -> Request:
    """Makes the request to revise a text by one of `INSTRUCTIONS`, or else the writer's `order`.

    An instruct model also reads what there is room for of the story `around` the text.
    """
    tokenizer = loaded.model.tokenizer
    limit = loaded.model.context_limit
    instruction = INSTRUCTIONS.get(kind) or checked_instruction(order)
    verb = "revise" if instruction.is_custom else kind
    text = without_marks(text).strip()[: limit * CHARACTERS_PER_TOKEN]
    if not text:
        raise TaleloomError(f"Select some text to {verb}.")
    prompt, stop = _prompt(tokenizer, instruction, text)
    tokens = _answer_tokens(tokenizer, instruction, text, room=limit - len(prompt))
    room = limit - len(prompt) - tokens
    if room < 0:
        raise TaleloomError(f"That is too much to {verb} at once. Select less.")
    if around:
        frame, _ = _prompt(tokenizer, instruction, text, reference=" ")
        room = min(limit - len(frame) - tokens - SPARE_TOKENS, allowance_of(loaded).reads)
        if reference := _reference(tokenizer, around, text, room):
            prompt, stop = _prompt(tokenizer, instruction, text, reference)
    kept_tokens = KEPT_TOKENS if kind == "shorten" else 0
    # A revision is meant to repeat much of its source, and it ends when the model is done.
    own = replace(
        settings,
        tokens=tokens,
        ending="trim",
        stop=stop,
        single_line=False,
        use_default_badwordids=False,
        temperature=min(settings.temperature, MOST_TEMPERATURE),
        repetition_penalty=1,
        dry_multiplier=0.0 if instruction.is_custom else settings.dry_multiplier,
        dry_allowed_length=max(settings.dry_allowed_length, kept_tokens),
    )
    own = where_honoured(loaded, own, otherwise=settings)
    return Request(Prompt(prompt), own, blank_page=True, is_answer=True, preambles=_preambles(text))


def _answer_tokens(tokenizer: Tokenizer, instruction: Instruction, text: str, room: int) -> int:
    """Gives the most tokens that the answer may take.

    The writer's own instruction may or may not lengthen the text, so it makes do with less room.
    """
    if not instruction.growth:
        return SUMMARY_TOKENS
    tokens = int(len(tokenizer.encode(text)) * instruction.growth) + SPARE_TOKENS
    if not instruction.is_custom:
        return tokens
    least = int(tokens / CUSTOM_GROWTH * LEAST_CUSTOM_GROWTH)
    return min(tokens + CUSTOM_SPARE_TOKENS, max(room, least))


def _preambles(text: str) -> tuple[str, ...]:
    """Lists what a revision of this text may not begin with. Either opening quote is the same."""
    opening = text.replace("“", '"')
    return tuple(
        preamble
        for preamble in prompts.REVISION_PREAMBLES
        if not opening.startswith(preamble.replace("“", '"'))
    )


def part_tokens(loaded: LoadedModel, kind: str, order: str = "") -> int:
    """Gives the most tokens of a text that are revised in one request."""
    instruction = INSTRUCTIONS.get(kind) or checked_instruction(order)
    if loaded.server:  # the window asks this, and must not wait for the network
        frame = SERVER_FRAME_TOKENS + len(order) // 2
    else:
        frame = len(_prompt(loaded.model.tokenizer, instruction, "")[0])
    room = loaded.model.context_limit - frame - 2 * SPARE_TOKENS
    growth = LEAST_CUSTOM_GROWTH if instruction.is_custom else instruction.growth
    most = PART_TOKENS if loaded.follows_plans else PART_TOKENS_OF_SMALL
    return min(int(room / (1 + growth)), most)


def _reference(tokenizer: Tokenizer, around: Excerpt, text: str, room: int) -> str:
    """Sets out the book's background and style and the rest of the scene, cut to fit the room."""
    before = around.text
    scene_start = max((marker.start for marker in markers(before)), default=0)
    before = before[max(0, min(scene_start, before.rfind("\n", 0, -LEAST_BEFORE))) :]
    after = around.following
    if found := markers(after):
        after = after[: max(found[0].start, after.find("\n", LEAST_AFTER))]
    scanned = "\n".join([around.point_of_view, before, text, after])
    texts = {
        prompts.TITLE_OF_BACKGROUND: background(around.notes, around.lore, scanned),
        prompts.TITLE_OF_STYLE: around.notes.style,
        prompts.TITLE_OF_POINT_OF_VIEW: around.point_of_view,
        prompts.TITLE_OF_TEXT_BEFORE: before,
        prompts.TITLE_OF_TEXT_AFTER: after,
    }
    return fitted_sections(tokenizer, texts, room, keep_ends={prompts.TITLE_OF_TEXT_BEFORE})


def _prompt(
    tokenizer: Tokenizer, instruction: Instruction, text: str, reference: str = ""
) -> tuple[list[int], tuple[str, ...]]:
    """Builds the prompt, and lists the texts at which the answer must stop."""
    if prompt := _chat_prompt(tokenizer, instruction, text, reference):
        stop = list(THOUGHT_MARKS)
        stop += [f"\n\n{afterword}" for afterword in prompts.REVISION_AFTERWORDS]
        if 0 < instruction.growth < 2:
            stop.append("\n")
        return prompt, tuple(each for each in stop if each not in text)
    if instruction.is_custom:
        raise TaleloomError(f"{NO_TEMPLATE} {ADVICE}")
    stop = list(prompts.PLAIN_REVISION_STOPS)
    if "\n" not in text or not instruction.growth:
        stop.append("\n")
    plain = prompts.PLAIN_REVISION.format(text=text, heading=instruction.heading)
    return tokenizer.start_ids + tokenizer.encode(plain), tuple(stop)


def _chat_prompt(
    tokenizer: Tokenizer, instruction: Instruction, text: str, reference: str
) -> list[int]:
    """Encodes the instruction by the model's chat template, or gives nothing if it has none.

    There is always a system message, since a template's own may be long or ask for a thought.
    """
    system = prompts.NOVELIST if instruction.growth else prompts.NOTE_TAKER
    message = ("user", prompts.REVISION.format(instruction=instruction.wording, text=text))
    prompt = []
    if reference:
        conversation = [
            ("user", prompts.REFERENCE.format(sections=reference)),
            ("assistant", prompts.REFERENCE_REPLY),
            message,
        ]
        prompt = chat_tokens(tokenizer, conversation, system=system)
    if not prompt:  # also where the template takes only one message
        prompt = chat_tokens(tokenizer, [message], system=system)
    if prompt and tokenizer.continues_replies:  # an answer that has begun cannot remark on the task
        begun_reply = prompts.REVISION_REPLY.format(heading=instruction.heading)
        prompt += tokenizer.encode_within(begun_reply)
    return prompt


def summaries(loaded: LoadedModel, text: str, settings: GenerationSettings) -> list[Request]:
    """Makes a request to summarise each stretch of the text that fits the context."""
    text = without_marks(text)
    if not text.strip():
        raise TaleloomError("There is nothing to summarise yet.")
    frame, _ = _prompt(loaded.model.tokenizer, INSTRUCTIONS["summarise"], "")
    room = loaded.model.context_limit - SUMMARY_TOKENS - len(frame) - SPARE_TOKENS
    if room < 1:
        raise TaleloomError(
            f"The model's template and the instruction take {len(frame):,} tokens, which leaves no "
            "room for the text. Raise the context limit."
        )
    settings = replace(settings, count=1)
    parts = stretches(loaded.model.tokenizer, text, room)
    return [revision(loaded, "summarise", part, settings) for part in parts if part]


def keep_summary(story: Story, summary: str) -> None:
    """Adds a summary to the end of the story's memory, on a line of its own."""
    lines = [story.notes.memory.rstrip("\n"), summary.strip()]
    memory = "\n".join(line for line in lines if line)
    change_notes(story, replace(story.notes, memory=memory))
