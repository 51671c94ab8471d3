"""Markdown as writers and their editors use it: no word is dropped, and no comment is printed."""

from random import Random

import pytest

from taleloom.app.formats.exporting import exported
from taleloom.app.formats.read.detect import read_foreign
from taleloom.app.formats.read.documents import front_matter
from taleloom.app.text.styled import EMPHASES, Styled, joined, runs, styled
from taleloom.backends.system.errors import TaleloomError
from tests.support.documents import comments, headings, whole_text, with_style
from tests.support.foreign import png


@pytest.fixture
def markdown(imported):
    return lambda source: imported(source.encode(), "a.md")


@pytest.mark.parametrize(
    "source",
    [
        "<I hear you>",
        "<A voice spoke> and <b quiet>, <Mark>, <small> or </s>.",
        "<Script kiddie>\n\nShe laughed.\n\n<Style is all>\n\nHe did not.",
        "<?What now?> <!Stop> <Re:hello>",
        "[Tavish]: Goodbye",
        '[Tavish]: Wait...what\n\n[Tavish]: No "really"\n\nSo [Tavish] left.',
        "He [sighs](softly) and waits![laughs](alone)",
        "1984.",
        "It ended.\n\n1984.\n\nIt began.",
        "1. - Oui.",
        "~~~ Later that night ~~~\n\nRain.",
        "She was 100%% sure.\n\nHe was 50%% sure, a == b, 2^3.",
    ],
)
def test_what_only_looks_like_markup_stays_as_typed(markdown, source):
    assert markdown(source).text == source


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("| A |\n|---|\n| B | C | *D* |\nE | F", "A\n\nB\n\nC\n\nD\n\nE\n\nF"),
        ("> | A |\n> |---|\n> | B | C \\| D |", "A\n\nB\n\nC | D"),
        ("One.\n\n~~~\n\n*Two*.", "One.\n\n~~~\n\nTwo."),
        ("```Dear Osric\ncome home\n```", "Dear Osric\ncome home"),
        ("```text\n%%shown%% <!-- too -->\n```", "%%shown%% <!-- too -->"),
        ("`%%` and \\%\\% and `%%`", "%% and %% and %%"),
        ("<div>\n<I hear you> <I>now</I>\n</div>", "<I hear you> now"),
        ("<Address unknown>\n*Return* it.", "<Address unknown> Return it."),
        ("[The map][m] and [this](a.md).\n\n[m]: https://example.org/map", "The map and this."),
        ("A {++new ++}{--old --}{~~red~>blue~~} {==boat==}.", "A new blue boat."),
        ("[[Ysolde Vane|Ysolde]] of [[Places/The Quay#Tides]].", "Ysolde of The Quay."),
        ("It was ==out *now*==. ^a1b2c3", "It was out now."),
        ("> [!quote] The sign\n> Nobody may land here, at any hour of the day or of the night, "
         "for any cause.", "The sign\nNobody may land here, at any hour of the day or of the "
         "night, for any cause."),
    ],
)  # fmt: skip
def test_markup_goes_and_its_words_stay(markdown, source, text):
    assert markdown(source).text == text


@pytest.mark.parametrize(("start", "end"), [("%%", "%%"), ("<!--", "-->"), ("{>>", "<<}")])
@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("She left. @ He stayed.", "She left. He stayed."),
        ("She left.@ He *stayed*@.", "She left. He stayed."),
        ("@ She *left*.", "She left."),
        ("She left.\n@\nHe stayed.", "She left.\nHe stayed."),
        ("She left.\n\n@\n---\n\nHe stayed.", "She left.\n\n* * *\n\nHe stayed."),
        ("# Salt @\n\nShe left.", "# Salt\n\nShe left."),
        ("<div>\nShe left. @\n</div>", "She left."),
        ("| She @ | left |\n|---|---|", "She\n\nleft"),
        ("[She @ left](a.md).", "She left."),
        ("She left.[^1]\n\n[^1]: At dawn. @", "She left."),
    ],
)
def test_a_comment_is_never_printed(markdown, source, text, start, end):
    words = "Hide *the* {killer} | [better]"
    story = markdown(source.replace("@", start + words + end))
    assert story.text == text
    assert words in [each for _, each in comments(story)]
    assert b"killer" not in exported(story, "md", "Salt")


@pytest.mark.parametrize(
    ("source", "text", "words"),
    [
        ("One.\n\n%%\nCut?\n\n# Old\n%%\n\nTwo.", "One.\n\nTwo.", "Cut?\n\n# Old"),
        ("One. %%Cut?\n\nYes.%% Two.", "One.\n\nTwo.", "Cut?\n\nYes."),
        ("One {>>Cut?\n\nYes.<<} and two.", "One and two.", "Cut?\n\nYes."),
        ("One. <!--Cut?\n\nYes.-->\n\nTwo.", "One.\n\nTwo.", "Cut?\n\nYes."),
        ("One.\n\n%%\nCut?\n\nYes.", "One.", "Cut?\n\nYes."),
        ("One. %%Cut?\n\nTwo.", "One.\n\nTwo.", "Cut?"),
        ("One.\n\n[//]: # (Cut?)\n\nTwo.", "One.\n\nTwo.", "Cut?"),
        ("One. %%Footnote: add one%%", "One.", "Footnote: add one"),
    ],
)
def test_comments_over_paragraphs_and_unclosed(markdown, source, text, words):
    story = markdown(source)
    assert (story.text, [each for _, each in comments(story)]) == (text, [words])


def test_the_footnotes_and_pictures_of_obsidian(markdown, save):
    save(png(), "map.png")
    story = markdown("# One\n\nHe waited.^[He *always* did.]\n\n![[map.png|300]]\n\n![[Ideas]]")
    assert (story.text[:-1], headings(story)) == ("# One\n\nHe waited.\n\n", [("chapter", "One")])
    assert story.picture(story.text[-1]).data == png()
    assert comments(story) == [("waited.", "† He *always* did.")]
    assert "the embedded Ideas" in story.warnings


def test_footnotes_whose_numbers_begin_anew(markdown):
    story = markdown("Rain.[^1]\n\n[^1]: Wet.\n\nSun.[^1]\n\n[^1]: Dry.")
    assert comments(story) == [("Rain.", "† Wet."), ("Sun.", "† Dry.")]


def test_emphasis_beside_punctuation_without_spaces(markdown):
    story = markdown(
        "她说：**不要回头。**然后走了。\n\n扉には**「禁」**とあり、壁には*“逃”*とあった。"
    )
    assert "*" not in story.text
    assert with_style(story, "bold") == ["不要回头。", "「禁」"]
    assert with_style(story, "italic") == ["“逃”"]


@pytest.mark.parametrize(
    ("source", "text", "italic"),
    [
        ("f*ck and sh*t", "f*ck and sh*t", []),
        ("f**k, s**t, f***ing and d*mn h*ll", "f**k, s**t, f***ing and d*mn h*ll", []),
        ("Ч*рт и бл*ха, 2*3 and 4*5", "Ч*рт и бл*ха, 2*3 and 4*5", []),
        ("Oh f*ck\nsh*t", "Oh f*ck sh*t", []),
        ("[f*ck and sh*t](https://a.example)", "f*ck and sh*t", []),
        ("f*ck, *really*, sh*t", "f*ck, really, sh*t", ["really"]),
        ("_f*ck and sh*t_", "f*ck and sh*t", ["f*ck and sh*t"]),
        ("un*believ*able", "unbelievable", ["believ"]),
        (
            "un*believably good*, *so un*fair",
            "unbelievably good, so unfair",
            ["believably good", "so un"],
        ),
        ("그는*정말 크게*웃었다", "그는정말 크게웃었다", ["정말 크게"]),
    ],
)
def test_asterisks_within_words_with_a_space_between_them_are_text(markdown, source, text, italic):
    story = markdown(source)
    assert (story.text, with_style(story, "italic")) == (text, italic)


@pytest.mark.parametrize("kind", ["md", "json"])
def test_emphasis_from_within_one_word_to_within_another_comes_back(story, imported, kind):
    story.type(0, 0, joined(["un", styled("fair and un", "italic"), "kind f*ck and sh*t"]))
    back = imported(exported(story, kind), f"a.{kind}")
    assert back.text.strip() == "unfair and unkind f*ck and sh*t"
    assert with_style(back, "italic") == ["fair and un"]


def test_unspaced_emphasis_and_the_signs_of_obsidian_come_back(story, save):
    pieces = [
        "她说",
        "「禁」",
        "。",
        "、",
        "“逃”",
        "とあり",
        "*",
        "%%",
        "==",
        "[[甲]]",
        "^[乙]",
        "<I 丙>",
    ]
    random = Random(0)

    def piece():
        text = Styled(random.choice(pieces))
        for style in random.sample(EMPHASES, random.randint(0, 2)):
            text = styled(text, style)
        return text

    lines = [joined(["始", *(piece() for _ in range(7)), "终。\n\n"]) for _ in range(150)]
    story.type(0, 0, joined(lines))
    again = read_foreign(save(exported(story, "md", "Salt"), "a.md")).pieces[0].text
    expected = list(runs(joined([whole_text(story)]), EMPHASES))
    assert list(runs(joined([again, "\n"]), EMPHASES)) == expected


@pytest.mark.parametrize(
    ("typed", "fields"),
    [
        ("title: 1984\nlang: no", {"title": "1984", "lang": "no"}),
        ('title: "Tide \\u00e9" # so far', {"title": "Tide é"}),
        ("title: >-\n  Salt and\n  Ice", {"title": "Salt and Ice"}),
        ("author:\n- name: Orme, Ann\n- Bo", {"author": "Orme, Ann\nBo"}),
        ("Title: Tide: A Novel", {"title": "Tide: A Novel"}),
        ("a: &a [x, x]\nb: [*a, *a]", {"a": "&a [x, x]", "b": "[*a, *a]"}),
    ],
)
def test_front_matter(typed, fields):
    assert front_matter.split(f"---\n{typed}\n---\nRain.") == (fields, typed + "\n", "Rain.")


def test_nested_front_matter():
    values = front_matter.read("---\nlongform:\n  scenes:\n    - A\n    - - 2\n---\n").values
    assert values == {"longform": {"scenes": ["A", ["2"]]}}
    with pytest.raises(TaleloomError, match=r"nested|deep"):
        front_matter.read("---\na: " + "[" * 5000 + "\n---\n")


@pytest.mark.parametrize("scene", ["Osric: Hello.\nMira: Late.", "# One", "Note: cold\nShe left."])
def test_a_scene_between_two_breaks_is_no_front_matter(scene):
    text = f"---\n{scene}\n---\nRain."
    assert front_matter.split(text) == ({}, "", text)
