"""Counts of words in scripts that put no spaces between them."""

import pytest

from taleloom.app.text.prose import count_words


@pytest.mark.parametrize(
    "words",
    [
        "ชาย ชรา นั่ง อยู่ หน้า บ้าน และ มอง ดู เรือ ที่ กำลัง กลับ เข้า ฝั่ง",
        "ລາວ ໄປ ຕະຫຼາດ ກັບ ແມ່ ທຸກ ມື້ ເພື່ອ ຊື້ ເຂົ້າ",
        "ខ្ញុំ ចង់ ទៅ ផ្សារ ជាមួយ ម្ដាយ របស់ ខ្ញុំ នៅ ថ្ងៃ ស្អែក",
        "သူ သည် မနက် တိုင်း ကျောင်း သို့ သွား သည်",
    ],
)
def test_words_that_run_together_are_estimated(words):
    count = len(words.split())
    assert count_words(words.replace(" ", "")) == pytest.approx(count, rel=0.2)
    assert count_words(words.replace(" ", "\u200b")) == count


@pytest.mark.parametrize(
    ("text", "count"),
    [("“ไป” Tom said, ๑๒ ครั้ง", 5), ("ང་ཁྱིམ་ལ་འགྲོ།", 4), ("។ ။", 0), ("霧の港 at dawn", 5)],
)
def test_other_words_and_stops_count_as_usual(text, count):
    assert count_words(text) == count
