"""Text to tokens, and tokens to the exact bytes that they add to a text."""

import re
from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property

import numpy as np

from taleloom.backends.tokenizer.chat_template import (
    THOUGHTS,
    TIMELESS,
    Message,
    Template,
    render,
    without_thought,
)

NUMBERED_MARK = re.compile("\ue000([0-9]+)\ue000")
ALTERED_BYTES = 4  # the most bytes of text that one byte of a piece may stand for
CONTROL_NAME = re.compile(r"<[|｜][^\s<>]+>|<[^\s<>]+[|｜]>")  # not every vocabulary marks these
SAMPLE_CHAT = [("user", "A"), ("assistant", "B"), ("user", "C")]
SURROGATE = re.compile("[\ud800-\udfff]")
# These end a text or a turn, whether or not a fine-tune's config says so.
END_NAMES = [
    "</s>", "<|endoftext|>", "<|im_end|>", "<|end_of_text|>", "<|eot_id|>", "<|eom_id|>", "<|end|>",
    "<|return|>", "<eos>", "<end_of_turn>", "<turn|>", "<｜end▁of▁sentence｜>", "<seed:eos>",
    "<|END_OF_TURN_TOKEN|>", "<|assistant_end|>", "<end_of_utterance>",
]  # fmt: skip


class Tokenizer(ABC):
    """A model's vocabulary. A folder's files, llama.cpp or a server may be behind it."""

    pieces: list[bytes]  # what each token adds in the middle of a text, leading space included
    special_ids: frozenset[int]
    bos_ids: frozenset[int]
    eos_ids: frozenset[int]
    start_ids: list[int]  # what the model expects before any text, such as BOS
    blank_page_ids: list[int]  # what it reads when there is no text yet
    suppressed_ids: frozenset[int] = frozenset()  # its makers say that it must never write them
    continues_replies = True  # the model can be made to go on from the middle of its answer
    _spaces_after_control = True  # as SentencePiece does before any text, if it does at all

    @abstractmethod
    def encode(self, text: str) -> list[int]:
        """Gives the tokens of a text, with none added."""

    def template(self) -> Template:
        """Gives the chat template's source, which may be empty, and the tokens that it may name."""
        return "", {}

    def _framed(self, messages: list[Message], is_timeless: bool = False) -> str:
        """Gives the chat template's text for these messages, or nothing if none works."""
        source, tokens = self.template()
        return render(source, tokens | TIMELESS if is_timeless else tokens, messages)

    def encode_with_starts(self, text: str) -> tuple[list[int], list[int]]:
        """Gives a text's tokens, and the character at which each begins."""
        ids = self.encode(text)
        return ids, starts_in(text, self.spell(ids))

    def encode_markup(self, text: str, fill: Callable[[str], str] = str) -> list[int]:
        """Encodes a template's text, in which a special token's name means that token.

        `fill` changes the text between those names. What it puts there is only text.
        """
        specials, names = self._special_names
        ids: list[int] = []
        for part in filter(None, names.split(text)):
            if part in specials:
                ids.append(specials[part])
            elif ids and not self._spaces_after_control:
                ids += self.encode_within(fill(part))
            else:
                ids += self.encode(fill(part))
        return ids

    def encode_within(self, text: str) -> list[int]:
        """Encodes a text without the space that SentencePiece puts before it."""
        anchor = self.encode("\n")
        if b"".join(self.spell(anchor)) == b"\n":
            return self.encode(text)
        ids = self.encode("\n" + text)
        return ids[len(anchor) :] if ids[: len(anchor)] == anchor else self.encode(text)

    def started(self, ids: list[int]) -> list[int]:
        """Puts what the model expects before any text, such as BOS, before ids that lack it."""
        return ids if ids[: len(self.start_ids)] == self.start_ids else self.start_ids + ids

    def count(self, text: str, most: int) -> int:
        """Counts a text's tokens. Far past `most`, the count is estimated from its start."""
        size = max(most, 64) * 16
        count = len(self.encode(text[:size]))
        while count <= 2 * most and size < len(text):
            size *= 4
            count = len(self.encode(text[:size]))
        return count if size >= len(text) else count * len(text) // size

    def spell(self, ids: list[int]) -> list[bytes]:
        """Gives each token's bytes, and none for an id outside the vocabulary."""
        return [self.pieces[id_] if 0 <= id_ < len(self.pieces) else b"" for id_ in ids]

    def tokens_before(self, ids: list[int], ending: str) -> int | None:
        """Counts the tokens before those that spell just this ending.

        The result is None if a token straddles the ending's start.
        """
        wanted = ending.encode()
        spelled = b""
        count = len(ids)
        while count and len(spelled) < len(wanted):
            count -= 1
            spelled = self.spell(ids[count : count + 1])[0] + spelled
        return count if spelled == wanted else None

    def chat_prompt(self, messages: list[Message], skips_thought: bool = False) -> list[int] | None:
        """Encodes a conversation and the opening of the answer, or gives None if no template can.

        The template never sees the texts, so they can never become control tokens. If
        `skips_thought`, a reasoning model finds its thought already closed, and the date is fixed.
        """
        marked = [(role, f"\ue000{number}\ue000") for number, (role, _) in enumerate(messages)]
        text = self._framed(marked, is_timeless=skips_thought)
        texts = {str(number): said for number, (_, said) in enumerate(messages)}
        if set(NUMBERED_MARK.findall(text)) != set(texts):
            return None
        if skips_thought:
            text = without_thought(text, reply_at=text.rfind("\ue000"), is_token=self._is_token)

        def with_texts(part: str) -> str:
            """Puts the messages' texts in place of their marks."""
            return NUMBERED_MARK.sub(lambda mark: texts[mark[1]], part)

        return self.encode_markup(text, fill=with_texts)

    def template_has(self, token: str) -> bool:
        """Tells whether the chat template writes the token of this name."""
        return self._is_token(token) and token in self._sample_frame

    def ids_containing(self, characters: str) -> list[int]:
        """Lists the tokens whose text holds any of these characters whole."""
        if characters not in self._containing:
            search = re.compile(b"|".join(re.escape(each.encode()) for each in characters)).search
            self._containing[characters] = [
                id_ for id_, piece in enumerate(self.pieces) if search(piece)
            ]
        return self._containing[characters]

    def ids_starting(self, start: bytes) -> list[int]:
        """Lists the tokens whose bytes begin with these."""
        piece_of = self.pieces.__getitem__
        first = bisect_left(self._sorted_ids, start, key=piece_of)
        last = bisect_left(self._sorted_ids, start + b"\xff", key=piece_of)
        return self._sorted_ids[first:last]

    @cached_property
    def end_ids(self) -> frozenset[int]:
        """EOS, and the tokens whose names show that they end a text or a turn."""
        names = {name.encode() for name in END_NAMES}
        named = {id_ for id_, piece in enumerate(self.pieces) if piece in names}
        # Where "</s>" is no control token, it is HTML.
        plain = {id_ for id_ in named - self.special_ids if self.pieces[id_] == b"</s>"}
        return self.eos_ids | (named - plain - self.bos_ids)

    @cached_property
    def control_ids(self) -> frozenset[int]:
        """The special tokens, and those whose names show that they are no text either."""
        named = (
            id_
            for id_, piece in enumerate(self.pieces)
            if piece.endswith(b">") and CONTROL_NAME.fullmatch(piece.decode(errors="replace"))
        )
        return self.special_ids.union(named)

    @cached_property
    def turn_ids(self) -> frozenset[int]:
        """The control tokens that the chat template puts between messages.

        A model may end its answer with one that nothing else names as an end.
        """
        conversation = self.chat_prompt(SAMPLE_CHAT) or []
        return self.control_ids.intersection(conversation)

    @cached_property
    def thought_ids(self) -> frozenset[int]:
        """The tokens that open or close a thought. Most are not control tokens."""
        marks = {
            mark.removesuffix("thought").encode() for pair in THOUGHTS.items() for mark in pair
        }
        return frozenset(id_ for id_, piece in enumerate(self.pieces) if piece in marks)

    def _is_token(self, name: str) -> bool:
        """Tells whether one token spells just this name."""
        return name.encode() in self.pieces

    @cached_property
    def _sample_frame(self) -> str:
        """The chat template's text for one message."""
        return self._framed([("user", "A")])

    @cached_property
    def _sorted_ids(self) -> list[int]:
        """All ids, sorted by their bytes."""
        return sorted(range(len(self.pieces)), key=self.pieces.__getitem__)

    @cached_property
    def _containing(self) -> dict[str, list[int]]:
        """The results of `ids_containing`, by its argument."""
        return {}

    @cached_property
    def _special_names(self) -> tuple[dict[str, int], re.Pattern[str]]:
        """The special tokens' ids by name, and a pattern that splits a text around those names."""
        ids = {self.pieces[id_].decode(errors="replace"): id_ for id_ in self.special_ids}
        names = sorted(filter(None, ids), key=len, reverse=True)
        return ids, re.compile(f"({'|'.join(map(re.escape, names)) or '(?!)'})")


def starts_in(text: str, pieces: list[bytes]) -> list[int]:
    """Finds the character at which each piece begins in a text.

    It allows for a tokenizer that adds to the text or alters it.
    """
    data = SURROGATE.sub("\ufffd", text).encode()
    offsets = []
    at = 0
    slack = 0
    for piece in pieces:
        offsets.append(at)
        spelled = piece if data.startswith(piece, at) else piece.removeprefix(b" ")
        found = data.find(spelled, at, at + len(spelled) + slack)
        if found < 0:
            slack += ALTERED_BYTES * len(piece)
        elif spelled:
            at = found + len(spelled)
            slack = 0
    begins = np.frombuffer(data + b" ", np.uint8) & 0xC0 != 0x80
    starts: list[int] = (np.cumsum(begins)[offsets] - 1).tolist()
    return starts


def valid_text(text: str) -> str:
    """Joins surrogate pairs and replaces lone halves, so that the text can be encoded."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
