"""Asks a model for something other than the story's next words."""

import math
import re
from dataclasses import replace
from itertools import pairwise

from taleloom.app.context.framing import chat_tokens
from taleloom.app.context.lore import fired
from taleloom.app.generation.request import Request
from taleloom.app.language import prompts
from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import GenerationSettings, LoreEntry, Notes
from taleloom.app.story.content.pictures import without_marks
from taleloom.backends.checkpoint.kinds import Checkpoint
from taleloom.backends.checkpoint.tuning import is_named_base
from taleloom.backends.interface.model import Prompt
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.tokenizer.base import Tokenizer
from taleloom.backends.tokenizer.chat_template import THOUGHT_MARKS

CHARACTERS_PER_TOKEN = 16  # more than any real text averages
SPARE_TOKENS = 16
LEAST_SIZE = 35 * 10**6  # layers times their width squared: a model of about half a billion weights
NO_TEMPLATE = "This model only continues text, and cannot follow instructions."
TOO_SMALL = "This model is too small to follow instructions, and may write something else."
ADVICE = "Open an instruct model for this."
LETTER = r"[^\n\[\]*#<>]"  # in a grammar: what plain prose on one line is made of
_FIRST_WORD = re.compile(r"\A\S{0,30}\s")  # which a cut may have broken
LONGEST_SENTENCE = 400  # characters
_LAST_WORD = re.compile(r"\s\S{0,30}\Z")


def instruction_warning(loaded: LoadedModel) -> str:
    """Says why a model should not be trusted with an instruction, or gives "" if it can be.

    A server is always trusted.
    """
    if loaded.server:
        return ""
    if not loaded.model.tokenizer.chat_prompt([("user", "A")]):
        return f"{NO_TEMPLATE} {ADVICE}"
    checkpoint = loaded.plan.checkpoint
    if not isinstance(checkpoint, Checkpoint):
        return ""
    if is_named_base(checkpoint):
        return f"{NO_TEMPLATE} {ADVICE}"
    layers = checkpoint.text_config.get("num_hidden_layers")
    width = checkpoint.text_config.get("hidden_size")
    is_small = isinstance(layers, int) and isinstance(width, int) and layers * width**2 < LEAST_SIZE
    return f"{TOO_SMALL} Open a larger one for this." if is_small else ""


def instruction_request(
    loaded: LoadedModel,
    message: str,
    heading: str,
    *,
    tokens: int,
    temperature: float,
    seed: int | None,
    grammar: str = "",
    ban: tuple[str, ...] = (),
) -> Request:
    """Makes the request for an answer to a message, with none of the writer's samplers.

    A model without a chat template reads the message, and goes on after the `heading`.
    """
    prompt, is_chat = _prompt(loaded.model.tokenizer, message, heading)
    if len(prompt) + tokens > loaded.model.context_limit:
        raise TaleloomError("There is no room for that in the context. Raise the context limit.")
    stop = [mark for mark in THOUGHT_MARKS if mark not in message]
    if not is_chat:
        stop.append("\n\n")
    settings = replace(
        GenerationSettings(**GenerationSettings.switched_off()),
        tokens=tokens,
        ending="trim",
        seed=seed,
        stop=tuple(stop),
        use_default_badwordids=False,
        temperature=temperature,
        min_p=0.1,
        ban=ban,
    )
    settings = where_honoured(loaded, settings, otherwise=GenerationSettings())
    return Request(Prompt(prompt), settings, blank_page=True, is_answer=True, grammar=grammar)


def where_honoured(
    loaded: LoadedModel, settings: GenerationSettings, otherwise: GenerationSettings
) -> GenerationSettings:
    """Takes back a task's own settings that a server lacks, so that the writer is not told of them.

    A seed is the writer's choice, and stays.
    """
    lacking = loaded.ignored_settings.keys() - {"seed"}
    return replace(settings, **{name: getattr(otherwise, name) for name in lacking})


def _prompt(tokenizer: Tokenizer, message: str, heading: str) -> tuple[list[int], bool]:
    """Encodes a message, and tells whether that was done by a chat template."""
    if prompt := chat_tokens(tokenizer, [("user", message)], system=prompts.NOTE_TAKER):
        return prompt, True
    plain = prompts.PLAIN_REQUEST.format(message=message, heading=heading)
    return tokenizer.start_ids + tokenizer.encode(plain), False


def room_beside(loaded: LoadedModel, message: str, tokens: int) -> int:
    """Counts the tokens that can be added to a message whose answer is to take so many."""
    prompt, _ = _prompt(loaded.model.tokenizer, message, heading="")
    return loaded.model.context_limit - len(prompt) - tokens - SPARE_TOKENS


def truncate_to_tokens(
    tokenizer: Tokenizer, text: str, room: int, *, keep_end: bool = False
) -> str:
    """Gives as many whole words of a text's start, or of its end, as fit in so many tokens."""
    most = min(max(room, 0) * CHARACTERS_PER_TOKEN, len(text))
    text = without_marks(text[len(text) - most :] if keep_end else text[:most])
    _, starts = tokenizer.encode_with_starts(text)
    if len(starts) <= room or not text:
        return text.strip()
    if keep_end:
        return _FIRST_WORD.sub("", text[starts[-room] :]).strip()
    return _LAST_WORD.sub("", text[: starts[room]]).strip()


def _shared_out(tokenizer: Tokenizer, texts: list[str], room: int) -> list[int]:
    """Shares tokens out equally among texts. What a short one does not need goes to the others."""
    needs = [tokenizer.count(text, max(room, 1)) for text in texts]
    shares = [0] * len(texts)
    for served, index in enumerate(sorted(range(len(texts)), key=needs.__getitem__)):
        shares[index] = max(0, min(needs[index], room // (len(texts) - served)))
        room -= shares[index]
    return shares


def stretches(tokenizer: Tokenizer, text: str, room: int) -> list[str]:
    """Cuts a text into as few parts of about equal length as have at most `room` tokens each."""
    if not text:
        return []
    _, starts = tokenizer.encode_with_starts(text)
    count = math.ceil(len(starts) / room)
    size = math.ceil(len(starts) / count) if starts else 1
    edges = [0, *starts[size::size], len(text)]
    return [text[start:end].strip() for start, end in pairwise(edges)]


def background(notes: Notes, lore: tuple[LoreEntry, ...], scanned: str) -> str:
    """Gives the premise, memory, and the lore that the `scanned` text fires, one below another."""
    texts = [notes.premise, notes.memory]
    texts += [entry.text for entry, _ in fired(lore, scanned)]
    plain = (without_marks(text).strip() for text in texts)
    return "\n".join(text for text in plain if text)


def sections(texts: dict[str, str]) -> str:
    """Sets texts under their titles, leaving out any that is empty."""
    return "".join(
        prompts.SECTION.format(title=title, text=text) for title, text in texts.items() if text
    )


def fitted_sections(
    tokenizer: Tokenizer, texts: dict[str, str], room: int, keep_ends: set[str]
) -> str:
    """Sets texts under their titles within so many tokens. Those named keep their ends if cut."""
    texts = {title: text for title, text in texts.items() if text.strip()}
    room -= len(tokenizer.encode(sections(dict.fromkeys(texts, " "))))
    shares = _shared_out(tokenizer, list(texts.values()), room)
    return sections(
        {
            title: truncate_to_tokens(tokenizer, text, share, keep_end=title in keep_ends)
            for (title, text), share in zip(texts.items(), shares, strict=True)
        }
    )


def numbered_list(count: int, *, titled: bool = False, characters: int = 300) -> str:
    """Makes a grammar for so many numbered lines, each of which ends as a sentence does.

    A line that has reached so many characters ends with the sentence that it is in.
    """
    title = r'"[^\n\[\]*#<>:"]{3,40}": ' if titled else ""
    short = rf"{LETTER}{{12,{characters - 1}}}"
    long = rf"{LETTER}{{{characters}}}[^\n\[\]*#<>.!?。]{{0,{LONGEST_SENTENCE}}}"
    line = rf'{title}[^\n\[\]*#<>:"]({short}|{long})[.!?。]["”]?'
    return r"\n".join(rf"{number}\. {line}" for number in range(1, count + 1))


def items_in(answer: str) -> list[str]:
    """Gives the items of a numbered list, each once.

    A server, which has no grammar, may put other lines around the list.
    """
    lines = re.findall(r"^\W*\d+[.)] +(.+)", answer, re.MULTILINE)
    items = (" ".join(line.replace("*", "").split()) for line in lines)
    ended = (re.sub(r"[,;: ]+\.$", ".", item) for item in items)  # as one that was cut short is
    return list(dict.fromkeys(map(_without_stray_mark, ended)))


def _without_stray_mark(item: str) -> str:
    """Drops a closing quotation mark from an item's end, if nothing has opened it."""
    is_stray = item.endswith(('"', "”")) and len(re.findall('["“”„]', item)) % 2
    return item[:-1] if is_stray else item


def escaped(text: str) -> str:
    """Spells a text for a grammar, with a code for anything but a letter or a digit."""
    return "".join(each if each.isalnum() else f"\\x{{{ord(each):x}}}" for each in text)
