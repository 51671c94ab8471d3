"""Pictures in a story. One private-use character in its text or lore stands for each.

So a picture is cut, pasted and undone like a letter. Its bytes stay in the file for good.
"""

import hashlib
import re
from collections.abc import Iterator
from typing import NamedTuple

FIRST_MARK, MARKS = 0x100000, 0xFFFE  # Unicode's last plane
MARK = re.compile(f"[{chr(FIRST_MARK)}-{chr(FIRST_MARK + MARKS - 1)}]")


class StoredPicture(NamedTuple):
    media_type: str  # image/png, image/jpeg or image/webp
    data: bytes


def marks_for(picture: StoredPicture) -> Iterator[str]:
    """Every mark, from one that the content chooses: text from another story seldom fits here."""
    first = int.from_bytes(hashlib.sha256(picture.data).digest()[:4])
    return (chr(FIRST_MARK + (first + step) % MARKS) for step in range(MARKS))
