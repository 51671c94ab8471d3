"""What a server's tokenizer does, whether its tokens are the server's own or estimates."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import groupby

from taleloom.backends.remote.connection import RefusalError
from taleloom.backends.remote.server import TextServer
from taleloom.backends.tokenizer.base import CONTROL_NAME, END_NAMES, SAMPLE_CHAT, Tokenizer
from taleloom.backends.tokenizer.chat_template import Message

SPECIAL = re.compile(r"<[^\s<>]*[^\W\d][^\s<>]*>|\[/?[A-Z_]{3,}\]")
JOINER = "\u2060"  # invisible, and keeps a server from reading a name as a control token
REMEMBERED_FRAMES = 64


class ServerTokenizer(Tokenizer):
    """A tokenizer that can turn a prompt back into the text that a server is sent."""

    def __init__(self, server: TextServer) -> None:
        self._connection = server.connection
        self._ask_frame = server.framed
        self._frames: dict[tuple[Message, ...], str] = {}
        self.continues_replies = server.continues_replies
        self.pieces = []
        self._ids: dict[bytes, int] = {}  # by piece

    @abstractmethod
    def encode_reply(self, text: str) -> list[int]:
        """Gives the tokens of one event of a stream, which is usually one token."""

    @abstractmethod
    def _text_of(self, ids: list[int], is_first: bool) -> str:
        """Gives the text from which the server would make these ordinary tokens again."""

    def prompt_text(self, ids: list[int]) -> str:
        """Spells a prompt for a server that takes only text.

        A special token becomes its name, and a name in the writer's text stays text.
        """
        if ids[: len(self.start_ids)] == self.start_ids:
            ids = ids[len(self.start_ids) :]
        parts: list[str] = []
        for is_special, run in groupby(ids, self.special_ids.__contains__):
            if is_special:
                parts += (self.pieces[id_].decode() for id_ in run)
            else:
                text = self._text_of(list(run), is_first=not parts)
                parts.append(self._names.sub(_as_text, text))
        return "".join(parts)

    def _framed(self, messages: list[Message], is_timeless: bool = False) -> str:
        """Asks the server to frame these messages, and remembers its answer.

        `is_timeless` has no effect, since the server supplies the date.
        """
        key = tuple(messages)
        text = self._frames.get(key)
        if text is None:
            try:
                with self._connection.reading_reply():
                    text = self._ask_frame(messages)
            except RefusalError:  # the model has no template
                text = ""
            if len(self._frames) >= REMEMBERED_FRAMES:
                self._frames.clear()
            self._frames[key] = text
        return text

    def _names_in_template(self) -> Iterator[str]:
        """Yields whatever looks like a special token's name in the framed sample chats."""
        for messages in [SAMPLE_CHAT, [("system", "A"), *SAMPLE_CHAT]]:
            yield from SPECIAL.findall(self._framed(messages))

    @cached_property
    def _names(self) -> re.Pattern[str]:
        """The pattern of every name that a server might read as a control token."""
        _, own = self._special_names
        known = "|".join(map(re.escape, END_NAMES))
        return re.compile(f"{own.pattern}|{known}|{CONTROL_NAME.pattern}")


def _as_text(name: re.Match[str]) -> str:
    """Breaks a control token's name with an invisible character."""
    return name[0][0] + JOINER + name[0][1:]
