"""Pictures in a story. One private-use character in its text or lore stands for each.

So a picture is cut, pasted and undone like a letter. Its bytes stay in the file for good.
"""

import base64
import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

FIRST_MARK = 0x100000  # Unicode's last plane
MARKS = 0xFFFE
MARK = re.compile(f"[{chr(FIRST_MARK)}-{chr(FIRST_MARK + MARKS - 1)}]")
MARK_AND_BREAKS = re.compile(rf"(?m)^{MARK.pattern}+\n*|{MARK.pattern}")


class StoredPicture(NamedTuple):
    """A picture as the story's file holds it."""

    media_type: str  # image/png, image/jpeg or image/webp
    data: bytes

    @property
    def data_url(self) -> str:
        """The picture as an address that holds its bytes."""
        return f"data:{self.media_type};base64,{base64.b64encode(self.data).decode()}"


def marks_for(picture: StoredPicture) -> Iterator[str]:
    """Yields every mark, in the order in which they are tried for a picture.

    Its content chooses the first, so a mark from another story seldom shows a wrong picture here.
    """
    first = int.from_bytes(hashlib.sha256(picture.data).digest()[:4])
    return (chr(FIRST_MARK + (first + step) % MARKS) for step in range(MARKS))


def marks_in(text: str) -> list[str]:
    """Gives the marks of the pictures in a text, in order."""
    return [] if text.isascii() else MARK.findall(text)


def without_marks(text: str) -> str:
    """Gives a text without its pictures. One on a line of its own takes its line breaks along."""
    return text if text.isascii() else MARK_AND_BREAKS.sub("", text)


def marks_named(text: str) -> str:
    """Puts "(picture)" for each mark, for a list or a terminal, which cannot show one."""
    return MARK.sub("(picture)", text)
