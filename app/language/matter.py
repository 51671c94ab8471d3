"""The kinds of front and back matter, and their usual titles in some languages."""

import re
from typing import Literal, get_args

from taleloom.app.language.guessing import base_of
from taleloom.app.language.headings import bare

# In the order in which a book has them.
Matter = Literal[
    "half-title", "title", "copyright", "dedication", "epigraph", "contents", "foreword",
    "afterword", "acknowledgements", "about-the-author", "also-by",
]  # fmt: skip
KINDS: tuple[Matter, ...] = get_args(Matter)
FRONT = KINDS[: KINDS.index("afterword")]
GENERATED: tuple[Matter, ...] = ("half-title", "title", "contents")  # whose words an export makes
UNTITLED: tuple[Matter, ...] = ("half-title", "title", "copyright", "dedication", "epigraph")

# On a new copyright page. An export puts the author and the rights of the details in their place.
NO_NAME = "[your name]"
ALL_RIGHTS = "All rights reserved."

# For each language, a title for each kind. Further spellings follow a slash.
_TITLES = {
    "en": "Half Title; Title Page; Copyright/Copyright Page/Copyright Notice; Dedication; "
    "Epigraph; Contents; Foreword; Afterword; "
    "Acknowledgements/Acknowledgments/Acknowledgement/Acknowledgment; "
    "About the Author/About the Authors; Also By/By the Same Author/Other Books",
    "de": "Schmutztitel; Titelseite; Impressum; Widmung; Motto; Inhalt; Vorwort; Nachwort; "
    "Danksagung; Über die Autorin/Über den Autor; Weitere Bücher",
    "fr": "Faux-titre; Page de titre; Copyright; Dédicace; Épigraphe; Table des matières; "
    "Avant-propos; Postface; Remerciements; À propos de l’auteur/À propos de l’autrice; "
    "Du même auteur/De la même autrice",
    "es": "Anteportada; Portada; Créditos; Dedicatoria; Epígrafe; Índice; Prefacio; Posfacio; "
    "Agradecimientos; Sobre el autor/Sobre la autora; Del mismo autor/De la misma autora",
    "it": "Occhietto; Frontespizio; Copyright; Dedica; Epigrafe; Indice; Prefazione; Postfazione; "
    "Ringraziamenti; L’autore/L’autrice; Dello stesso autore/Della stessa autrice",
    "pt": "Anterrosto; Folha de rosto; Créditos; Dedicatória; Epígrafe; Sumário; Prefácio; "
    "Posfácio; Agradecimentos; Sobre o autor/Sobre a autora; Do mesmo autor/Da mesma autora",
    "nl": "Franse titel; Titelpagina; Colofon; Opdracht; Motto; Inhoud; Voorwoord; Nawoord; "
    "Dankwoord; Over de auteur; Van dezelfde auteur",
    "ru": "Авантитул; Титульный лист; Выходные данные; Посвящение; Эпиграф; Содержание; "
    "Предисловие; Послесловие; Благодарности; Об авторе; Другие книги",
}
_SPELLINGS = {
    language: {kind: own.split("/") for kind, own in zip(KINDS, row.split("; "), strict=True)}
    for language, row in _TITLES.items()
}
_ALSO_BY = re.compile(r"(?:also|other books|other titles|more books|books) by \S")


def usual_title(kind: Matter, language: str = "en") -> str:
    """Gives a kind's title in a language, or else in English."""
    return _SPELLINGS.get(base_of(language), _SPELLINGS["en"])[kind][0]


def has_titles(language: str) -> bool:
    """Tells whether the titles are known in a language."""
    return base_of(language) in _SPELLINGS


def kind_titled(title: str, language: str = "en") -> Matter | None:
    """Gives the kind of matter that a heading names, in English or in a language."""
    words = _compared(title)
    for own in [_SPELLINGS["en"], _SPELLINGS.get(base_of(language), {})]:
        for kind, spellings in own.items():
            if words in map(_compared, spellings):
                return kind
    return "also-by" if _ALSO_BY.match(words) else None


def kind_spelled(words: str) -> Matter | None:
    """Gives the kind that a writer has typed, in any case and with any separators."""
    spaced = re.sub("[-_]", " ", words).casefold()
    own = (kind for kind in KINDS if spaced in (kind.replace("-", " "), kind.split("-")[0]))
    return next(own, None) or kind_titled(spaced)


def _compared(title: str) -> str:
    """Gives a title without what may differ between two books."""
    return bare(title).casefold().replace("'", "’").rstrip(".:")
