"""Lore keys: how they may be typed, patterns, blocking, and entries that fire others."""

from random import Random

import pytest

from taleloom.app.context.lore import LONGEST_CHAIN, fired
from taleloom.app.settings.groups import LoreEntry, split_commas
from taleloom.backends.system.notices import showing_notices


def fires(text, *keys, **more):
    return bool(fired([LoreEntry(keys=keys, text="Lore.", **more)], text))


@pytest.mark.parametrize(
    "gap",
    [" ", "  ", "\t", "\n", " \r\n ", "\u00a0", "\u202f", "\u2009", "\u3000", "\u200b", "\u2028",
     "-", "‐", "‑", "–", "-\n", "* ", " **"],
)  # fmt: skip
def test_any_space_hyphen_or_line_break_parts_the_words_of_a_key(gap):
    for key in ["Orme River", "Orme-River", "Orme\u00a0River", "Orme‑River"]:
        assert fires(f"Down the Orme{gap}River.", key)
        assert not fires(f"Down the Orme{gap}Riverside.", key)


@pytest.mark.parametrize("typed", "'’‘ʼʻ´`′＇")
def test_any_apostrophe_is_like_any_other(typed):
    assert fires(f"O{typed}Neil came.", "O’Neil")
    assert fires("O'Neil came.", f"O{typed}Neil")


@pytest.mark.parametrize(
    ("text", "key", "is_found"),
    [
        ("The light\u00adhouse.", "lighthouse", True),
        ("The light\u00ad\nhouse.", "lighthouse", True),
        ("霧の\n港に着いた。", "霧の港", True),
        ("The *Pequod*’s mate.", "Pequod's mate", True),
        ("Naruto‑kun!", "-kun", True),
        ("He left Orme—River or no river.", "Orme River", False),
        ("He left Orme - River or no river.", "Orme River", False),
        ("OrmeRiver", "Orme River", False),
        ("A word or two.", "-", False),
        ("Plan C.", "C*", False),
        ("Plan C*.", "C*", True),
        ("Anything", "\u200d", False),
        ("Smith and his sons", "Smith & Sons", False),
        ("At dusk the bell rang.", "bell && dusk", True),
        ("At dawn the bell rang.", "bell && dusk", False),
        ("At dusk the belll rang.", "/bel+/ && dusk", True),
    ],
)
def test_plain_keys(text, key, is_found):
    assert fires(text, key) == is_found


@pytest.mark.parametrize(
    ("key", "hit", "miss"),
    [
        ("/colou?r/", "discolored", "Color"),
        (r"/\bwol(f|ves)\b/gi", "WOLVES!", "wolfish"),
        ("/^Dear/m", "So.\nDear Osric", "So. Dear Osric"),
        ("/a.b/s", "a\nb", "ab"),
        ("/a[^]b/", "a\nb", "ab"),
        (r"/(?<sound>\w+)-\k<sound>/", "bon-bon", "ding-bat"),
        (r"/(?<!sea )witch/", "a witch", "a sea witch"),
        (r"/\u{1F56F}\p{Lu}/u", "🕯É", "🕯é"),
        ("/x{e}/", "x{e}", "y"),
        ("/[[:digit:]]/", "d]", "4"),
        ("/and/or/", "and/or", "and"),
    ],
)
def test_patterns_mean_what_they_do_in_javascript(key, hit, miss):
    assert (fires(hit, key), fires(miss, key)) == (True, False)


def test_a_comma_in_a_pattern_does_not_part_it():
    keys = ("bell", "/a{1,3}|b,c/i", "and/or", "x && /y{2,}/", "/", "dusk")
    assert split_commas(", ".join(keys)) == keys


@pytest.mark.parametrize(
    ("key", "told"),
    [
        ("/(a|aa|a*?)*b{2}c/", "takes too long"),
        ("/(unclosed/", "faulty"),
        ("/((a{999}){999}){999}/", "faulty"),
        ("/((a{999}[])]){999}[])]){999}/", "faulty"),
        ("/(?x)(a{9 99}){9 99}/", "faulty"),
        ("/" + "(" * 60 + "a" + ")+" * 60 + "/", "faulty"),
        ("/" + "(" * 500 + ")" * 500 + "/", "faulty"),
    ],
    ids=range(7),
)
def test_a_hopeless_pattern_is_passed_over_and_named(key, told):
    notices = []
    with showing_notices(notices.append):
        assert all(fires("a" * 5000 + "bc bbc bell", key, "bell") for _ in range(30))
    assert [(told in notice, key[:20] in notice) for notice in notices] == [(True, True)]


def test_many_slow_patterns_share_one_limit():
    slow = [LoreEntry(keys=(f"/(a|aa|a*?)*b{{2}}c|z{n}/",), text="Slow.") for n in range(200)]
    with showing_notices((notices := []).append):
        found = fired([*slow, LoreEntry(keys=("bell",), text="Bell.")], "a" * 5000 + "bc bell")
    assert [entry.text for entry, _ in found] == ["Bell."]
    assert "too long together" in notices[-1]
    assert len(notices) < 50


def test_no_pattern_gives_a_traceback():
    parts = [*r"()[]{}|*+?^$.\-,a1/", "(?", "(?<", ">", "(?:", r"\k<", r"\u{", r"\p{", "{2}", r"\1"]
    random = Random(1)
    keys = [f"/{''.join(random.choices(parts, k=random.randint(1, 9)))}/" for _ in range(3000)]
    assert 100 < sum(fires("a1 (a)", key) for key in keys) < len(keys)


def test_a_blocking_key_holds_an_entry_back():
    assert fires("The bell.", "bell", blocking_keys=("dusk", "/daw+n/"))
    assert not fires("The bell at Dusk.", "bell", blocking_keys=("dusk", "/daw+n/"))
    assert not fires("The bell at dawn.", "bell", blocking_keys=("dusk", "/daw+n/"))


def test_entries_fire_others_only_if_they_say_so():
    lore = [
        LoreEntry(name="weir", keys=("weir",), text="Osric built it."),
        LoreEntry(name="Osric", keys=("Osric",), text="He is dead."),
        LoreEntry(name="Mira", keys=("Mira",), text="She keeps the weir.", fires_others=True),
        LoreEntry(name="seen", keys=("weir",), text="Seen.", fired_by="story"),
        LoreEntry(name="told", keys=("weir",), text="Told.", fired_by="lore"),
    ]
    assert [(entry.name, why) for entry, why in fired(lore, "Mira woke.")] == [
        ("Mira", "the text mentions “Mira”"),
        ("weir", "other lore mentions “weir”"),
        ("told", "other lore mentions “weir”"),
    ]
    assert [entry.name for entry, _ in fired(lore, "The weir.")] == ["weir", "seen"]


def test_a_chain_and_a_ring_come_to_an_end():
    def ring(size):
        return [
            LoreEntry(keys=(f"k{n}",), text=f"k{(n + 1) % size}", fires_others=True)
            for n in range(size)
        ]

    assert (len(fired(ring(3), "k0")), len(fired(ring(50), "k0"))) == (3, LONGEST_CHAIN)


@pytest.mark.parametrize(
    ("entry", "text", "fires"),
    [
        ({"keys": ("灯台",)}, "彼は灯台へ歩いた。 Мирон ждал. Ashes fell.", True),
        ({"keys": ("мирон",)}, "彼は灯台へ歩いた。 Мирон ждал. Ashes fell.", True),
        ({"keys": ("Ash",)}, "彼は灯台へ歩いた。 Мирон ждал. Ashes fell.", False),
        ({"keys": ("Мир",)}, "Мирон ждал.", False),
        ({"keys": ("Ash",), "substrings": True}, "Ashes fell.", True),
        ({"keys": ("Ash",)}, "彼はAshと歩いた。", True),
        ({"keys": ("Ash",)}, "Ashes, and Ash’s coat.", True),
        ({"keys": ("राम",)}, "रामायण", False),
        ({"keys": ("ทะเล",)}, "เขาไปทะเลวันนี้", True),
        ({"keys": ("ferryman",)}, "Ferryman, wait!", True),
        ({"keys": ("ferryman",), "exact_case": True}, "Ferryman, wait!", False),
        ({"keys": ("Zoë", "Straße")}, "Zoe\u0308 left.", True),
        ({"keys": ("Straße",)}, "STRASSE", True),
        ({"keys": ("a.b", " ")}, "a b axb", False),
        ({"keys": ("bell",), "secondary_keys": ("rang",)}, "The bell.", False),
        ({"keys": ("bell",), "secondary_keys": ("fell", "rang")}, "It rang. The bell.", True),
        ({"constant": True}, "", True),
        ({"constant": True, "disabled": True}, "", False),
    ],
)
def test_keys(entry, text, fires):
    assert bool(fired([LoreEntry(text="Lore.", **entry)], text)) == fires


@pytest.mark.parametrize(
    ("key", "text", "does_fire"),
    [
        ("지훈", "지훈이는 웃었다.", True),
        ("지훈", "지훈에게서도 소식이 없다.", True),
        ("검은 탑", "검은 탑으로 갔다.", True),
        ("기사", "기사들이 왔다.", True),
        ("Tom", "Tom은 웃었다.", True),
        ("사", "사과 하나.", False),
        ("지훈", "지훈련소", False),
        ("מרים", "וּלְמִרְיָם אין בית.", True),
        ("המגדל", "הוא ישב במגדל.", True),
        ("המגדל", "הוא מגדל עזים.", False),
        ("הילה", "ירד לילה.", False),
        ("רים", "הם גרים כאן.", False),
        ("القلعة", "ذهب لِلْقَلْعَةِ.", True),
        ("قلعة", "عاد إلى قلعته.", True),
        ("قلعة", "قلعت الشجرة.", False),
        ("أحمد", "قال لاحمد.", True),
        ("علي", "سلم عليه وجلس على الأرض.", False),
        ("Пётр", "Петр молчал.", True),
        ("Ελένη", "ΕΛΕΝΗ", True),
        ("Işık", "ışık söndü", True),
        ("İpek", "ipek", True),
        ("Minh", "một mình", False),
        ("Ash", "Ashהלך", False),
        ("\u05b8", "שלום", False),
    ],
)
def test_keys_allow_for_particles_prefixes_and_optional_marks(key, text, does_fire):
    assert fires(text, key) == does_fire
