"""The book's details, which its title page, its copyright page and the shops need."""

import re
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import cycle
from typing import Any

from taleloom.app.saving.keys import DETAILS, EXPORT_CHOICES
from taleloom.app.story.files.library import title_of
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError

LONGEST_NAME = 200
LONGEST = {"rights": 1000, "description": 8000}  # any other is as long as a name
LONGEST_OF_PICTURE = 2000
SHARED_IN_A_SERIES = ["author", "series", "publisher", "rights"]
_ISBN_LABEL = re.compile(r"\A\s*ISBN(?:[- ]?1[03](?=[: ]))?:?", re.IGNORECASE)
_ISBN = re.compile("97[89][0-9]{10}")
_NUMBER = re.compile(r"(?:[0-9]{1,4}(?:\.[0-9]{1,2})?)?")


@dataclass(frozen=True)
class Details:
    """What is said of a book beside its text. A bad detail is refused as they are made."""

    title: str = ""  # by default the story's
    author: str = ""
    subtitle: str = ""
    series: str = ""
    number: str = ""  # in the series, such as 2 or 2.5
    publisher: str = ""
    isbn: str = ""  # of the printed book
    ebook_isbn: str = ""
    rights: str = ""
    description: str = ""
    cover: str = ""  # the mark of a picture that the story holds
    pictures: dict[str, str] = field(default_factory=dict)  # what each shows, by its mark

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            most = LONGEST.get(name, LONGEST_NAME)
            if isinstance(value, str) and len(value) > most:
                raise TaleloomError(f"A book's {name} takes up to {most:,} characters.")
        if max(map(len, self.pictures.values()), default=0) > LONGEST_OF_PICTURE:
            raise TaleloomError(
                f"A picture's description takes up to {LONGEST_OF_PICTURE:,} characters."
            )
        if not _NUMBER.fullmatch(self.number):
            raise TaleloomError("Give the book's number in its series in figures, such as 2.")
        for number in [self.isbn, self.ebook_isbn]:
            checked_isbn(number)

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Details":
        """Reads details from JSON, and passes over what is unknown or of another type."""
        names = [each.name for each in fields(cls) if each.name != "pictures"]
        texts = {name: stored[name] for name in names if isinstance(stored.get(name), str)}
        pictures = stored["pictures"] if isinstance(stored.get("pictures"), dict) else {}
        described = {mark: words for mark, words in pictures.items() if isinstance(words, str)}
        return cls(**texts, pictures=described)

    def after(self, earlier: "Details") -> "Details":
        """Fills in what a sequel lacks and shares with the book before it, and its number."""
        filled: dict[str, Any] = {
            name: getattr(self, name) or getattr(earlier, name) for name in SHARED_IN_A_SERIES
        }
        is_same_series = filled["series"] == earlier.series
        is_counted = is_same_series and re.fullmatch("[0-9]{1,3}", earlier.number)
        following = str(int(earlier.number) + 1) if is_counted else ""
        return replace(self, **filled, number=self.number or following)

    def with_marks(self, marks: dict[int, str]) -> "Details":
        """Gives the details for another story, which has these marks for their pictures."""
        pictures = {
            marks[ord(mark)]: words
            for mark, words in self.pictures.items()
            if len(mark) == 1 and ord(mark) in marks
        }
        cover = marks.get(ord(self.cover), "") if len(self.cover) == 1 else ""
        return replace(self, cover=cover, pictures=pictures)


def checked_isbn(typed: str) -> str:
    """Gives an ISBN as it was typed, but for any label, or refuses one that has a slip in it."""
    number = _ISBN_LABEL.sub("", typed).strip()
    digits = digits_of(number)
    weighed = (int(digit) * weight for digit, weight in zip(digits, cycle([1, 3])))
    if number and not (_ISBN.fullmatch(digits) and sum(weighed) % 10 == 0):
        raise TaleloomError(
            f"“{number[:30]}” is not an ISBN. One has 13 digits, of which the last checks the rest."
        )
    return number


def digits_of(number: str) -> str:
    """Gives an ISBN without its hyphens and spaces."""
    return re.sub(r"[\s‐‑–-]", "", number)


def details_of(story: Story) -> Details:
    """Gives a story's details. In format 2 the author is among the choices of the last export."""
    author = story.stored(EXPORT_CHOICES).get("author", "")
    return Details.from_stored({"author": author} | story.stored(DETAILS))


def book_title(story: Story) -> str:
    """Gives the title among a story's details, or else the story's own."""
    return details_of(story).title or title_of(story)


def set_details(story: Story, details: Details) -> None:
    """Stores the details, and keeps any that a later version has added."""
    numbers = {name: checked_isbn(getattr(details, name)) for name in ["isbn", "ebook_isbn"]}
    if details != details_of(story):
        story.store(DETAILS, story.stored(DETAILS) | asdict(details) | numbers)
