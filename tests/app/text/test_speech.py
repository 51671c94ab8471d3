import pytest

from taleloom.app.text.speech import closing_marks, foreign_marks, open_quotes, without_speech


@pytest.mark.parametrize(
    ("paragraph", "closing"),
    [
        ("“Come in,” she said.", ""),
        ("“Come in,” she said. “Sit.", "”"),
        ('She said, "Sit down.', '"'),
        ('“Sit down," she said.', ""),
        ("‘It’s the boys’ boat, and I’m goin’ out.", "’"),
        ("‘It’s the boys’ boat,’ he said.", ""),
        ("‘Give ‘em here.’", ""),
        ("'Tis the boys' boat, from '53.", ""),
        ("“He said ‘never.", "’”"),
        ('It was 6" long.', ""),
        ("„Komm“, sagte sie. „Setz dich.", "“"),
        ("»Komm«, sagte sie.", ""),
        ("« Viens », dit-elle. « Assieds-toi.", "»"),
        ("”Kom”, sa hon. ”Sitt.", "”"),
        ("He sailed in the ‘Dolphin’ that year.", ""),
        ("His so-called ‘friends’ in town said, ‘Go.", "’"),
        ("He went 'round the back.", ""),
        ("'s Avonds was het laat.", ""),
        ("»Hei», hän sanoi.", ""),
        ("「来て。", "」"),
    ],
)
def test_what_closes_a_paragraphs_speech(paragraph, closing):
    assert closing_marks(open_quotes(paragraph)) == closing


def test_narration_keeps_its_place():
    assert without_speech("“I go,” he said. “We").split(" ") == [
        *[""] * 8,
        "he",
        "said.",
        *[""] * 4,
    ]


@pytest.mark.parametrize(
    ("line", "marks"),
    [("‘No,’ I said.", '"“”'), ('"No," I said.', "“”"), ("“No,” I said.", ""), ("I ran.", "")],
)
def test_marks_that_a_book_does_not_use(line, marks):
    assert foreign_marks(f"{line}\n" * 3) == marks


def test_a_novels_paragraphs_close_their_speech(shared):
    paragraphs = (shared / "books/treasure-island.txt").read_text().split("\n\n")
    for paragraph in paragraphs:
        if "‘" not in paragraph:
            assert bool(open_quotes(paragraph)) == (paragraph.rfind("“") > paragraph.rfind("”"))
