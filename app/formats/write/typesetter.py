"""Typst, which sets the PDF and the cover, and the fonts that it has."""

import json
import re
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import typst

from taleloom.app.formats.write.manuscript import Manuscript
from taleloom.backends.system.errors import TaleloomError

FONT_PACKAGES = ["font_source_serif_pro", "font_source_sans_pro", "fontpkg_eb_garamond"]
SHARED_TEMPLATES = ["inline.typ", "design.typ"]
# After these, any font on the computer that has a character is used.
BOOK_FONTS = ["Source Serif Pro", "Libertinus Serif"]
MANUSCRIPT_FONTS = ["Times New Roman", "Liberation Serif", "Libertinus Serif"]
EAST_ASIAN_FONTS = {  # they share characters, and draw them differently
    "ja": ["Noto Serif CJK JP", "Hiragino Mincho ProN", "Yu Mincho", "MS Mincho"],
    "ko": ["Noto Serif CJK KR", "AppleMyungjo", "Batang"],
    "zh": ["Noto Serif CJK SC", "Songti SC", "SimSun"],
    "zh-Hant": ["Noto Serif CJK TC", "Songti TC", "PMingLiU"],
}
TRADITIONAL = re.compile("zh-(?:Hant|TW|HK|MO)")
UNDRAWN = re.compile(r"could not be displayed.*\n.*:(\d+):\d+")


class Typesetter:
    """Typst, set up with the fonts and the language of one book."""

    def __init__(self, book: Manuscript) -> None:
        folders: list[str] = [str(files(package) / "files") for package in FONT_PACKAGES]
        self._fonts = typst.Fonts(font_paths=folders)
        self._is_tagged = not book.options.for_printer
        language, *more = book.language.split("-")
        script = "zh-Hant" if TRADITIONAL.match(book.language) else language
        usual = MANUSCRIPT_FONTS if book.options.manuscript else BOOK_FONTS
        self._families = usual + EAST_ASIAN_FONTS.get(script, [])
        region = next((part for part in more if len(part) == 2), None)
        self._language = {"lang": language, "region": region}

    def run(
        self, template: str, kind: Literal["pdf", "png"], data: dict[str, Any], **pictures: bytes
    ) -> bytes:
        """Compiles one of this package's templates, which finds the data and pictures as files."""
        data = data | {"fonts": self._families, "language": self._language}
        sources = pictures | {
            **{name: (files(__package__) / name).read_bytes() for name in SHARED_TEMPLATES},
            "main.typ": (files(__package__) / template).read_bytes(),
            "data.json": json.dumps(data, ensure_ascii=False).encode(),
        }
        try:
            with TemporaryDirectory(prefix="taleloom-") as folder:
                for name, content in sources.items():
                    Path(folder, name).write_bytes(content)
                main = Path(folder, "main.typ")
                return typst.compile(
                    main, font_paths=self._fonts, format=kind, pdf_tags=self._is_tagged
                )
        except OSError as error:
            raise TaleloomError(f"The book cannot be set: {error.strerror}.") from error
        except typst.TypstError as error:
            raise TaleloomError(f"The book cannot be set: {error.message}.") from error

    def undrawn(self, text: str) -> list[str]:
        """Lists the characters of a text that no font has.

        Typst names them only when it is asked for PDF/A.
        """
        characters = [character for character in dict.fromkeys(text) if character > "~"]
        probe = "".join(f"\\u{{{ord(character):x}}}#parbreak()\n" for character in characters)
        try:
            typst.compile(probe.encode(), font_paths=self._fonts, pdf_standards="a-2b")
        except typst.TypstError as error:
            return [characters[int(line) - 1] for line in UNDRAWN.findall(error.diagnostic)]
        return []
