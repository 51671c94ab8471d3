"""Each format gives the story that its own program would show."""

import base64
import io
import zipfile

import pytest
from PIL import Image

from taleloom.app.context.lore import fired
from taleloom.app.settings.presets import presets
from taleloom.app.story.content.pictures import marks_in, without_marks
from taleloom.app.story.files.library import title_of
from taleloom.app.story.suggestions.listing import suggestions_of
from tests.support import foreign
from tests.support.documents import with_style
from tests.support.foreign import (
    KEYS,
    LAST,
    LORE,
    MEMORY,
    NOTE,
    PROMPT,
    REPLY,
    png,
    zipped,
)

FILES = foreign.all_files()
WHOLE = [PROMPT, REPLY, LAST]


def passages(story):
    return [passage.text for passage in story.passages.items]


def versions(story):
    return [step.edits[0].inserted for step in story.history.versions()]


def word_of(parts):
    return zipped({"a": "", **{f"word/{name}.xml": f"<x>{xml}</x>" for name, xml in parts.items()}})


def fires(story, text):
    return [entry.text for entry, _ in fired(story.lore.values(), text)]


@pytest.mark.parametrize(
    ("name", "kind", "title", "texts"),
    [
        ("classic", "koboldai", "source", WHOLE),
        ("united", "koboldai-united", "Tide", WHOLE),
        ("kaistory", "koboldai-united", "Tide", WHOLE),
        ("lite", "koboldai-lite", "source", WHOLE),
        ("lite-share", "koboldai-lite", "source", WHOLE),
        ("novelai-story", "novelai-story", "Tide", WHOLE),
        (
            "novelai-document",
            "novelai-story",
            "Tide",
            ["The bell rang.", "\nZoë lit the 🕯 — twice."],
        ),
        ("scenario", "novelai-scenario", "Tide", [PROMPT]),
        ("adventure", "aidungeon", "Tide", WHOLE),
        ("shared-scenario", "aidungeon", "source", [PROMPT]),
    ],
)
def test_stories(imported, name, kind, title, texts):
    story = imported(FILES[name])
    assert (story.report["format"], title_of(story), passages(story)) == (kind, title, texts)
    assert story.passages.items[0].id == 0
    assert (story.notes.memory, story.notes.authors_note) == (MEMORY, NOTE)
    assert [(list(entry.keys), entry.text) for entry in story.lore.values()] == [(KEYS, LORE)]


@pytest.mark.parametrize(
    ("name", "any_case", "inside_words", "folder", "priority"),
    [
        ("classic", True, True, "People", 0),
        ("classic-lore", True, True, "", 0),
        ("united-lore", False, True, "People", 0),
        ("lite", False, True, "People", 0),
        ("world-info", True, False, "", 30),
        ("book", True, False, "", 0),
        ("book-3", True, False, "", 0),
        ("card-png", True, False, "", 0),
        ("charx", True, False, "", 0),
        ("lorebook", True, False, "People", 10),
        ("lorebook-png", True, False, "People", 10),
        ("old-cards", True, True, "", 0),
        ("story-cards", True, True, "People", 0),
    ],
)
def test_lore_fires_as_it_did(imported, name, any_case, inside_words, folder, priority):
    story = imported(FILES[name])
    assert [(entry.folder, entry.priority) for entry in story.lore.values()] == [(folder, priority)]
    assert (fires(story, "Ask the keeper."), fires(story, "Nobody.")) == ([LORE], [])
    assert bool(fires(story, "MIRA!")) == any_case
    assert bool(fires(story, "A Miracle.")) == inside_words


def test_secondary_keys_of_koboldai(imported):
    story = imported(
        [
            {"key": "bell", "keysecondary": "dusk", "selective": True, "content": "both"},
            {"key": "bell", "keysecondary": "dusk", "selective": False, "content": "one"},
            {"key": "bell", "keysecondary": "", "selective": True, "content": "never"},
            {"key": "", "selective": True, "constant": True, "content": "always"},
        ]
    )
    assert fires(story, "bell") == ["one", "always"]
    assert fires(story, "bell at dusk") == ["both", "one", "always"]
    assert "never fired" in story.warnings


def test_rules_with_no_equivalent_are_named(imported):
    rows = {
        "Pattern": {"key": ["/be(ll/i"]},
        "Chance": {"probability": 30},
        "Off": {"disable": True},
        "Exact": {"key": ["Bel"], "caseSensitive": True, "matchWholeWords": False},
    }
    entries = {n: {"key": ["bell"], "comment": n, "content": n} | row for n, row in rows.items()}
    story = imported({"entries": entries})
    assert fires(story, "bell") == ["Chance"]
    assert fires(story, "Bells") == ["Exact"]
    assert all(f": {name}." in story.warnings for name in ["Pattern", "Chance"])
    assert story.report["kept"] == {"entries.Chance.probability": 30}


@pytest.mark.parametrize("name", ["classic", "united", "lite"])
def test_retries_are_branches(imported, name):
    story = imported(FILES[name])
    assert sorted(versions(story)) == [" She hid.", LAST]
    story.undo()
    story.redo()
    assert story.text == PROMPT + REPLY + LAST
    story.go_to(next(s.id for s in story.history.versions() if s.id != story.history.current))
    assert story.text == PROMPT + REPLY + " She hid."


def test_undone_actions_can_be_redone(imported):
    story = imported(FILES["classic"])
    story.redo()
    story.redo()
    assert passages(story) == [*WHOLE, " Dawn.", " Noon."]


def test_retries_stay_with_their_passage_after_one_was_deleted(imported):
    metadata = {
        "0": {"Selected Text": "", "Alternative Text": [{"Text": " Deleted."}]},
        "1": {"Selected Text": REPLY},
        "2": {"Selected Text": LAST, "Alternative Text": [{"Text": " She hid."}]},
    }
    story = imported({"prompt": PROMPT, "actions": [REPLY, LAST], "actions_metadata": metadata})
    assert (passages(story), sorted(versions(story))) == (WHOLE, [" She hid.", LAST])
    story.undo()
    assert sorted(versions(story)) == [" Deleted.", REPLY]


def test_a_blank_prompt_gives_way_to_the_first_action(imported):
    story = imported({"prompt": "", "actions": ["", "One <|hush|>.", " Two."]})
    assert [(p.id == 0, p.text) for p in story.passages.items] == [
        (True, "One."),
        (False, " Two."),
    ]
    assert "<|comments|>" in story.warnings


def test_what_has_no_place_is_kept_but_for_secrets_and_pickles(imported):
    story = imported(foreign.UNITED | {"memory": foreign.PICKLE})
    assert (story.notes.memory, story.notes.mode, story.notes.note_depth) == (
        foreign.PICKLE,
        "adventure",
        2,
    )
    assert (story.settings.bias, story.settings.stop) == (("storm=2.5",), ("THE END",))
    assert story.report["kept"] == {
        "notes": "End at sea.",
        "worldinfo_v2.entries.0.comment": "Private.",
        "completion thresholds of the biases": {"storm": [2.5, 3]},
    }
    assert "notes" in story.warnings
    for each in [story, imported(FILES["lite"]), imported(foreign.PRESET | {"apikey": "hunter2"})]:
        assert b"hunter2" not in each.path.read_bytes()


def test_pictures_of_a_united_story(imported, save):
    united = foreign.UNITED | {"prompt_picture_filename": "a.png"}
    members = {"generated_images/a.png": png("red"), "wi_images/0": png("blue")}
    for name, data in members.items():
        save(data, name)
    for source in [
        save(united, "story.json").parent,
        zipped({"story.json": united, **members}),
        zipped({f"Tide/{name}": data for name, data in {"story.json": united, **members}.items()}),
    ]:
        story = imported(source)
        marks = marks_in(passages(story)[0]) + marks_in(story.lore[1].text)
        assert [story.picture(mark).data for mark in marks] == list(members.values())


def test_the_picture_beside_a_united_story_is_kept_as_one(imported):
    story = imported(foreign.UNITED | {"picture": base64.b64encode(png()).decode()})
    assert story.picture(story.report["kept"]["picture"]).data == png()


def test_settings_and_markers_of_lite(imported):
    actions = ["{{[INPUT]}}Who?{{[INPUT_END]}}{{[OUTPUT]}}", "Me.[<|h|ab12|h|>]"]
    pictures = {"ab12": {"data": "data:image/png;base64," + base64.b64encode(png()).decode()}}
    story = imported(foreign.LITE | {"actions": actions, "completed_imgs_meta": pictures})
    assert story.text[:-1] == PROMPT + "\nOdile: Who?\nMira: Me."
    assert story.picture(story.text[-1]).data == png()
    settings = story.settings
    assert (story.notes.mode, story.notes.note_depth) == ("chat", 2)
    assert (settings.tokens, settings.temperature, settings.tail_free) == (120, 0.7, 0.9)
    assert (settings.stop, settings.ban, settings.dry_multiplier) == (
        ("\nOdile", "END"),
        ("shiver",),
        0,
    )


def test_lite_shows_names_for_its_placeholders(imported):
    text, names = "{{Char}} greets {{user}}.", {"chatname": "Odile", "chatopponent": "Mira"}
    lite = {"prompt": text, "memory": text, "worldinfo": [{"key": "a", "content": text}]}
    story = imported(lite | {"savedsettings": names})
    assert {story.text, story.notes.memory, story.lore[1].text} == {"Mira greets Odile."}
    for settings in [None, names | {"placeholder_tags": False}]:
        assert imported(lite | {"savedsettings": settings}).text == text


@pytest.mark.parametrize("name", ["card-1", "card-2", "card-3", "old-card", "card-png", "charx"])
def test_cards(imported, name):
    story = imported(FILES[name])
    assert story.text == "“Café?” Mira asks."
    assert story.notes.memory == "Mira minds your boat.\nScenario: A storm."
    assert (story.notes.mode, story.notes.their_name) == ("chat", "Mira")
    if name not in ["card-1", "old-card"]:
        assert (story.notes.authors_note, versions(story)[0]) == (NOTE, "She waves.")


def test_the_newer_card_in_a_picture_wins_and_the_portrait_is_kept(imported):
    story = imported(png(Chara=foreign.CARD_2, ccv3=foreign.CARD_3))
    assert title_of(story) == "Mira Vane"
    portrait = Image.open(io.BytesIO(story.picture(story.report["kept"]["portrait"]).data))
    assert portrait.getpixel((0, 0)) == (0, 128, 128)


def test_a_document_is_replayed_along_its_current_branch(imported):
    assert imported(FILES["bare-document"]).text == "The bell rang.\nZoë 🕯 hid it."


def test_a_documents_last_edits_are_not_in_its_history_yet(imported):
    def paragraph(text):
        return {"type": 1, "text": text}

    def edit(delete, insert):
        return {"type": 1, "diff": {"parts": [{"from": 0, "delete": delete, "insert": insert}]}}

    def story(sections, edits):
        history = {"current": 1, "nodes": {1: {"changes": {}}}}
        document = {"sections": sections, "order": list(sections), "history": history}
        data = base64.b64encode(foreign.packed(document | {"dirtySections": edits})).decode()
        return imported({"storyContainerVersion": 1, "content": {"document": data}})

    assert story({}, {1: {"type": 0, "section": paragraph("Typed."), "after": 0}}).text == "Typed."
    edited = story(
        {1: paragraph("One."), 2: paragraph("Gone."), 3: paragraph("End.")},
        {
            1: edit("One", "First"),
            2: {"type": 2},
            4: {"type": 0, "section": paragraph("New."), "after": 1},
            3: edit("Other", ""),
        },
    )
    assert (edited.text, "did not fit" in edited.warnings) == ("First.\nNew.\nEnd.", True)


def test_presets_replace_none_and_bring_no_sampler_of_ours(imported):
    story = imported(FILES["presets"])
    assert (
        story.report["presets"]
        == ["Balanced 2", "Wild"]
        == imported(FILES["presets"]).report["presets"]
    )
    settings = story.settings
    assert (settings.temperature, settings.top_k, settings.min_p, settings.dry_multiplier) == (
        0.72,
        40,
        0,
        0,
    )
    assert settings.sampler_order[:5] == ("repetition", "temperature", "top_k", "top_p", "min_p")
    assert (presets()["Wild"]["temperature"], presets()["Balanced"]["temperature"]) == (2, 0.8)
    assert "out of range: top_p" in imported(foreign.PRESET | {"top_p": 7}).warnings


def test_word(imported):
    story = imported(FILES["word"])
    assert (
        without_marks(story.text) == "# The Bell\n\n“Café,” said Zoë.\n\nChapter 2\n\nIn a table."
    )
    assert [story.picture(mark).data for mark in marks_in(story.text)] == [png()]
    assert title_of(story) == "Tide"
    assert (with_style(story, "italic"), story.report["kept"]) == (["Zoë"], {})


def test_italics_by_a_style_and_ruby_readings(imported):
    body = (
        '<p><r><t>Do </t></r><r><rPr><rStyle val="Slant"/></rPr><t>not</t></r></p>'
        '<p><pPr><pStyle val="Slant"/></pPr><r><t>Dear </t></r>'
        '<r><rPr><i val="0"/></rPr><t>Zoë</t></r></p>'
        "<p><r><ruby><rt><r><t>とうだい</t></r></rt><rubyBase><r><t>灯台</t></r></rubyBase>"
        "</ruby></r></p>"
    )
    parts = {"document": body, "styles": '<style styleId="Slant"><rPr><i/></rPr></style>'}
    story = imported(word_of(parts))
    assert story.text == "Do not\n\nDear Zoë\n\n灯台"
    assert with_style(story, "italic") == ["not", "Dear "]
    assert story.report["kept"] == {"ruby readings": ["とうだい"]}


def test_a_line_across_the_page_is_a_scene_break(imported):
    def bordered(text, *sides):
        borders = "".join(f'<{side} val="dotted"/>' for side in sides)
        return f"<p><pPr><pBdr>{borders}</pBdr></pPr><r><t>{text}</t></r></p>"

    drawn = '<p><r><pict><rect hr="t"/></pict></r></p>'
    body = (
        bordered("One.", "bottom") + bordered("Boxed.", "top", "bottom") + drawn + bordered("End.")
    )
    story = imported(word_of({"document": body}))
    assert story.text.split("\n\n") == ["One.", "* * *", "Boxed.", "* * *", "End."]


def test_tracked_changes_are_suggestions(imported):
    with zipfile.ZipFile(io.BytesIO(FILES["word"])) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["word/document.xml"] = members["word/document.xml"].replace(
        b"<w:r><w:t>.</w:t></w:r>",
        b"<w:del><w:r><w:delText>.</w:delText></w:r></w:del><w:ins><w:r><w:t>!</w:t></w:r></w:ins>",
    )
    story = imported(zipped(members))
    assert "said Zoë.\n" in story.text
    assert [(each.old(story.passages), each.new) for each in suggestions_of(story)] == [(".", "!")]


def test_word_for_the_web_with_styles_of_the_writers_own(imported):
    styles = {
        "A": '<name val="Chapter Head"/><basedOn val="Heading1"/>',
        "B": '<name val="Scene"/><pPr><outlineLvl val="1"/></pPr>',
        "C": '<name val="toc 1"/>',
    }
    body = "".join(f'<p><pPr><pStyle val="{id_}"/></pPr><r><t>{id_}</t></r></p>' for id_ in styles)
    listed = "".join(f'<style styleId="{id_}">{style}</style>' for id_, style in styles.items())
    note = '<footnote id="1"><p><r><t>See.</t></r></p></footnote>'
    parts = {"document2": body, "styles": listed, "footnotes": note}
    story = imported(word_of(parts))
    assert story.text == "# A\n\n## B"
    assert story.report["kept"] == {"table of contents": ["C"], "footnotes": ["See."]}


def test_markdown_takes_only_pictures_within_its_folder(imported, save):
    save(png("red"), "outside.png")
    save(png("blue"), "book/a map.png")
    text = (
        "---\ntitle: 'Tide'\n---\nOne\n===\n\n2 \\* *3* ![A map](a%20map.png) ![](../outside.png)"
    )
    story = imported(text.encode(), "book/tide.md")
    assert without_marks(story.text) == "# One\n\n2 * 3  ![](../outside.png)"
    assert [story.picture(mark).data for mark in marks_in(story.text)] == [png("blue")]
    assert (title_of(story), "outside.png" in story.warnings) == ("Tide", True)


@pytest.mark.parametrize(
    "text", ["[1] It began.", "{Dawn} came.", '["Who?" she said.]', "1984", "# A\n\\*"]
)
def test_text_that_looks_like_something_else(imported, text):
    assert imported(text.encode(), "a.txt").text == text
