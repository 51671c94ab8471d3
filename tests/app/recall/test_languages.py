"""Searching and recalling in other languages than English, by words and by meaning."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from taleloom.app.language.key_words import key_words, places_of, words_in
from taleloom.app.recall import meaning, vector_cache
from taleloom.app.recall.finding import recalled, search
from taleloom.app.recall.index import index_of
from taleloom.app.recall.word_index import WordIndex
from taleloom.app.story.notes.language import set_language
from taleloom.backends.embedding.encoder import ENGLISH, MULTILINGUAL
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import ignore_progress
from tests.support.encoders import FlatEncoder


def found(story, query):
    return search(index_of(story), tuple(story.passages.items), query)


def chapters(story, *texts):
    story.type(0, 0, "".join(f"## Part\n\n{text}\n\n" for text in texts))


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        ("grosse", "Die Größe täuscht.", "Größe"),
        ("Fuß", "ZU FUSS", "FUSS"),
        ("walesa", "Pan Wałęsa śpi.", "Wałęsa"),
        ("bjorn", "Bjørn lo.", "Bjørn"),
        ("coeur", "Son cœur bat.", "cœur"),
        ("kırmızı", "KIRMIZI bir ev", "KIRMIZI"),
        ("izmir", "İzmir’de kaldı.", "İzmir"),
        ("zoe", "Zoe\u0308 left.", "Zoe\u0308"),
        ("fire", "The ﬁres died.", "ﬁres"),
        ("lantern", "A lan\xadtern.", "lan\xadtern"),
        ("ежик", "Ёжик спал.", "Ёжик"),
        ("замок", "Старый за\u0301мок.", "за\u0301мок"),
        ("ΟΔΟΣ", "Η οδός.", "οδός"),
        ("학교", "지우는 학교에서부터 걸었다.", "학교에서부터"),
        ("지우가", "지우는 걸었다.", "지우는"),
        ("집", "그는 집으로 갔다.", "집으로"),
        ("친구", "친구들과 놀았다.", "친구들과"),
        ("Tom", "Tom은 웃었다.", "Tom은"),
        ("מגדל", "הוא ישב וּבַמִּגְדָּל חושך.", "וּבַמִּגְדָּל"),
        ("הַבַּיִת", "הוא חזר לבית.", "לבית"),
        ("مدينة", "وصل وَبِالْمَدِينَةِ نام.", "وَبِالْمَدِينَةِ"),
        ("المدينه", "ذهب للمدينة.", "للمدينة"),
        ("مدينة", "أحب مدينتها.", "مدينتها"),
        ("احمد", "جاء أحمـــد.", "أحمـــد"),
        ("1920", "سنة ١٩٢٠", "١٩٢٠"),
        ("किताब", "उसने किताब पढ़ी।", "किताब"),
        ("ガス", "ｶﾞｽだ。", "ｶﾞ ｽ"),
        ("โรงเรียน", "เด็กไปโรงเรียนทุกวัน", "โรงเรียน"),
        ("น้ำ", "เขาดื่มน้ำเย็น", "น้ำ"),
        ("โรงเรียนเก่า", "เด็กไปโรงเรียนทุกวัน", "โรงเรียน"),
        ("ໂຮງຮຽນ", "ລາວໄປໂຮງຮຽນທຸກມື້", "ໂຮງຮຽນ"),
        ("សាលា", "គាត់ទៅសាលារៀន", "សាលា"),
        ("ကျောင်း", "သူကျောင်းသွားတယ်", "ကျောင်း"),
    ],
)
def test_a_word_is_found_and_marked_however_it_is_written(story, query, text, marked):
    chapters(story, "Rain fell.", text)
    [hit] = found(story, query)
    assert hit.text == text
    assert " ".join(text[start:end] for start, end in places_of(hit.shared, text)) == marked


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("мой", "Это мои книги."),
        ("사과", "그의 사랑은 끝났다."),
        ("학교", "학교장이 왔다."),
        ("שלום", "לא קרה כלום."),
        ("किताब", "वह कातिब था।"),
        ("か", "が"),
        ("โรงเรียน", "เขาเรียกรถที่โรงแรม"),
    ],
)
def test_a_word_that_only_looks_alike_is_not_found(story, query, text):
    chapters(story, text)
    assert found(story, query) == []


@given(st.lists(st.text("aeßıİёй가는집הבלםَالةกาเำ水ｶﾞ\u0301\u200d\xad½ -", max_size=8)))
def test_the_marks_agree_with_the_index(texts):
    index = WordIndex()
    index.add(enumerate(texts))
    for word in words_in(" ".join(texts)):
        marked = [number for number, text in enumerate(texts) if places_of([word], text)]
        assert index.holding(word).tolist() == marked


@pytest.mark.parametrize(
    ("earlier", "cue"),
    [
        ("지우는 열쇠를 우물에 숨겼다.", "지우가 우물에서 꺼낸 열쇠는"),
        ("המפתח הוסתר במגדל.", "הוא חיפש מפתח ליד המגדל"),
        ("มาลีซ่อนกุญแจทองไว้ในบ่อน้ำ", "เขาถามมาลีว่ากุญแจทองอยู่ในบ่อน้ำหรือ"),
    ],
)
def test_recall_goes_by_the_same_rules(story, earlier, cue):
    chapters(story, "ฝนตกหนักทั้งคืน", earlier, "비가 내렸다.")
    likeness = index_of(story).likeness(tuple(story.passages.items), cue, key_words(cue))
    passages = recalled(likeness.book, [likeness], before=story.length, unread=[], is_asked=True)
    assert [each.text for each in passages] == [earlier]


def test_a_change_of_language_changes_every_vector(story, monkeypatch):
    monkeypatch.setattr(meaning, "open_encoder", lambda model, _: FlatEncoder(model))
    chapters(story, "Rain fell.", "Snow fell.")
    for language, model in [("en-GB", ENGLISH), ("de", MULTILINGUAL), ("en", ENGLISH)]:
        set_language(story, language)
        meaning.bring_up_to_date(story, ignore_progress)
        index = index_of(story)
        likeness = index.likeness(tuple(story.passages.items), "Hail", [])
        assert index.encoder.model == model
        assert likeness.by_meaning.min() > 0.9
    assert vector_cache.file_of(ENGLISH) != vector_cache.file_of(MULTILINGUAL)


def test_the_last_languages_encoder_goes_even_if_the_next_cannot_be_had(story, monkeypatch):
    def offline(model, progress):
        raise TaleloomError("No network.")

    monkeypatch.setattr(meaning, "fetch", offline)
    index_of(story).encoder = FlatEncoder(ENGLISH)
    set_language(story, "fr")
    meaning.bring_up_to_date(story, ignore_progress)
    assert index_of(story).encoder is None


@pytest.mark.full
def test_a_russian_book_is_searched_by_meaning(story):
    texts = ["Кузнец подковал гнедую кобылу.", "Рыбаки чинили сети.", "Девочка читала сказки."]
    chapters(story, *texts)
    set_language(story, "ru")
    meaning.bring_up_to_date(story, ignore_progress)
    assert found(story, "ребёнок с книгой")[0].text == texts[2]


@pytest.mark.full
def test_the_multilingual_model_is_the_original_and_of_the_stated_size():
    import transformers

    name = MULTILINGUAL.name.repo
    model = transformers.AutoModel.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    encoder = meaning.open_encoder(MULTILINGUAL, ignore_progress)
    for text in ["Où est la clé ?", "열쇠는 어디에?", "กุญแจอยู่ไหน", "أين 𓀀 هو؟", "", "Ja. " * 200]:
        tokens = tokenizer(text, return_tensors="pt", truncation=True, max_length=128)
        right = model(**tokens)[0][0].mean(0).detach().numpy()
        assert encoder.encode(text) @ right / np.linalg.norm(right) > 0.98
    folder = meaning.fetch(MULTILINGUAL, ignore_progress)
    files = [folder / MULTILINGUAL.weights, folder / MULTILINGUAL.vocabulary]
    assert round(sum(file.stat().st_size for file in files) / 1e6) == MULTILINGUAL.megabytes
