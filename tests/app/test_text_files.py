import pytest

from taleloom.app import text_files
from taleloom.app.text_files import read_text
from taleloom.backends.errors import TaleloomError

TEXT = "“Café,” said Zoë — and left.\nIt was naïve to wait for her.\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"]
)
def test_however_it_was_saved(tmp_path, encoding, ending):
    (tmp_path / "a.txt").write_bytes(TEXT.replace("\n", ending).encode(encoding))
    assert read_text(tmp_path / "a.txt") == TEXT


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("é", "cp1252"),
        ('{"a":["…”","Zoë"]}', "cp1252"),
        ("Мирон ждал у маяка, но паром так и не пришёл в тот вечер. " * 4, "cp1251"),
        ("港の鐘が鳴った。彼は灯台へ歩いた。誰も来なかった。" * 4, "shift_jis"),
    ],
)
def test_old_code_pages(text, encoding):
    assert text_files.as_text(text.encode(encoding)) == text


def test_one_broken_character_spoils_no_other():
    assert text_files.as_text((TEXT + "”").encode()[:-1]) == TEXT + "\ufffd"


def test_refusals(tmp_path, monkeypatch):
    (tmp_path / "a.bin").write_bytes(bytes(range(256)) * 9)
    for path, message in [
        ("a.bin", "not a text file"),
        ("absent", "cannot be read"),
        (".", "cannot be read"),
    ]:
        with pytest.raises(TaleloomError, match=message):
            read_text(tmp_path / path)
    monkeypatch.setattr(text_files, "MAX_TEXT_BYTES", 99)
    with pytest.raises(TaleloomError, match="larger than the limit"):
        read_text(tmp_path / "a.bin")
