"""taleloom details"""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from taleloom.app.formats.write.book_text import pictures_in_book
from taleloom.app.story.files.picture_files import read_picture_file
from taleloom.app.story.notes.details import book_title, details_of, set_details
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import JsonFlag, typed_text
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument, opening

Text = str | None


def details(
    path: StoryArgument,
    title: Text = None,
    author: Annotated[Text, Option(metavar="NAME")] = None,
    subtitle: Text = None,
    series: Text = None,
    number: Annotated[Text, Option(help="In the series.")] = None,
    publisher: Text = None,
    isbn: Annotated[Text, Option(help="Of the printed book.")] = None,
    ebook_isbn: Text = None,
    rights: Annotated[Text, Option(help="Such as: All rights reserved.")] = None,
    description: Annotated[Text, Option(help="For the shops.")] = None,
    cover: Annotated[Path | None, Option(help="A picture, which the story keeps.")] = None,
    no_cover: Annotated[bool, Option("--no-cover", help="Take the cover away.")] = False,
    picture: Annotated[int | None, Option(metavar="N", help="Describe this picture.")] = None,
    shows: Annotated[Text, Option(help="What that picture shows.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show or change what a book's title page, its copyright page and the shops say of it."""
    flags = {
        "title": title,
        "author": author,
        "subtitle": subtitle,
        "series": series,
        "number": number,
        "publisher": publisher,
        "isbn": isbn,
        "ebook_isbn": ebook_isbn,
        "rights": rights,
        "description": description,
        "cover": "" if no_cover else None,
    }
    given: dict[str, Any] = {
        name: typed_text(value).strip() for name, value in flags.items() if value is not None
    }
    if (picture is None) != (shows is None):
        raise TaleloomError("Give --picture and --shows together.")
    new_cover = read_picture_file(cover) if cover else None
    with opening(path, to_change=bool(given or cover or shows is not None)) as story:
        own = replace(details_of(story), **given)
        marks = pictures_in_book(story)
        if picture is not None and shows is not None:
            if not 1 <= picture <= len(marks):
                raise TaleloomError(f"The book has no picture {picture}. It has {len(marks):,}.")
            own = replace(own, pictures=own.pictures | {marks[picture - 1]: typed_text(shows)})
        set_details(story, replace(own, cover=story.add_picture(new_cover)) if new_cover else own)
        own = details_of(story)
        shown_title = book_title(story)
    pictures = [own.pictures.get(mark, "") for mark in marks]
    values: dict[str, Any] = asdict(own) | {"title": shown_title}
    values |= {"cover": bool(own.cover), "pictures": pictures}
    lines = [f"{name:12} {value}" for name, value in values.items() if name != "pictures"]
    lines += [f"picture {index:<4} {words}" for index, words in enumerate(pictures, 1)]
    report(values, as_json, lines)
