import pytest

from taleloom.app.language import dictionaries
from taleloom.app.language.dictionaries import speller_for
from taleloom.app.settings.groups import LoreEntry
from taleloom.backends.system.errors import TaleloomError


def test_spelling_knows_the_lores_names():
    speller = speller_for("en")
    text = "Tavish’s grey harbour wasn’t teh centre of Zorvath, 3rd 霧の港."

    def mistakes():
        return [text[start:end] for start, end in speller.mistakes(text)]

    assert mistakes() == ["Tavish’s", "teh", "Zorvath"]
    speller.learn([LoreEntry(keys=("old Tavish",))], ["Zorvath"])
    assert mistakes() == ["teh"]
    assert (speller.suggestions("Teh")[0], speller.suggestions("Tavsih")[0]) == ("The", "Tavish")


def test_a_lore_key_that_the_dictionary_has_is_suggested_once():
    speller = speller_for("en")
    speller.learn([LoreEntry(keys=("lighthouse",))], [])
    assert speller.suggestions("lighthuose") == ["lighthouse"]


def marked(language, text):
    return [text[start:end] for start, end in speller_for(language).mistakes(text)]


@pytest.mark.parametrize(
    ("language", "expected"),
    [("en", []), ("en-GB", []), ("en-US", ["kerb", "colourfully", "learnt"])],
)
def test_english_works_offline(language, expected):
    text = (
        "The kerb, colourfully lit, had wifi and a café, as the gray-haired man learnt untill six."
    )
    assert marked(language, text) == [*expected, "untill"]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [("untill", "until"), ("dont", "don’t"), ("freind’s", "friend’s"), ("english", "English")],
)
def test_the_likeliest_correction_comes_first(wrong, right):
    assert speller_for("en").correction(wrong) == right


@pytest.mark.parametrize(
    ("language", "text", "wrong", "right"),
    [
        ("en-GB", "Her neighbour’s tyres were of one", "color", "colour"),
        ("fr", "Lorsqu’il s’éveilla, son œil n’était qu’entrouvert sur", "l’etang", "l’étang"),
        *(
            pytest.param(*case, marks=pytest.mark.full)
            for case in [
                (
                    "de",
                    "Die Haustürklingel der Statistikbehörde weckte ihn, um auszutreten",
                    "plözlich",
                    "plötzlich",
                ),
                ("es", "Dímelo, aunque estuviéramos durmiendo en la", "habitacion", "habitación"),
                ("ru", "Лодки покачивались у причала, ещё пахло", "сасной", "сосной"),
            ]
        ),
    ],
)
def test_a_fetched_dictionary_knows_its_language(language, text, wrong, right):
    dictionaries.fetch(dictionaries.missing_for(language))
    assert dictionaries.missing_for(language) is None
    assert marked(language, f"{text} {wrong}.") == [wrong]
    assert right in speller_for(language).suggestions(wrong)


def test_a_dictionary_is_chosen_from_disk_by_either_file(tmp_path):
    (tmp_path / "Cy.AFF").write_bytes(b"SET ISO8859-1\r\nSFX A Y 1\r\nSFX A 0 au .\r\n")
    with pytest.raises(TaleloomError, match=r"needs .*Cy\.dic"):
        dictionaries.choose("cy", tmp_path / "Cy.AFF")
    (tmp_path / "Cy.dic").write_text("")
    with pytest.raises(TaleloomError, match=r"Cy\.dic (holds no words|is no Hunspell)"):
        dictionaries.choose("cy", tmp_path / "Cy.dic")
    assert speller_for("cy") is None
    (tmp_path / "Cy.dic").write_bytes("2\r\nllong/A\r\nmôr\r\n".encode("latin-1"))
    dictionaries.choose("cy", tmp_path / "Cy.AFF")
    assert marked("cy-GB", "Llongau môr mawr") == ["mawr"]
