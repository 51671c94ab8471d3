"""A small book, and what an editor may do to its Word file."""

import re
import zipfile
from contextlib import closing

from taleloom.app.story.story import Story

CHAPTERS = [
    "Chapter 1\n\nThe cat sat on the mat while the kettle boiled.\n\nIt purred, and nobody minded.",
    "Chapter 2\n\nRain fell all day on the harbour wall.\n\n* * *\n\nThe tide rose over the steps.",
    "Chapter 3\n\nNobody came to the door until the lamps were lit. Then the bishop knocked twice.",
]
TEXT = "\n\n".join(CHAPTERS)


class Desk:
    """A story on disk, and the ways that it goes to an editor and comes back."""

    def __init__(self, cli, story):
        story.type(0, 0, TEXT)
        story.close()
        self.cli, self.path = cli, story.path

    def opened(self):
        return closing(Story(self.path))

    def send(self, name="sent.docx", *flags):
        self.cli.json(
            "export", self.path, "--for-editor", "--output", self.path.with_name(name), *flags
        )
        return self.path.with_name(name)

    def bring(self, path):
        return self.cli.json("import", path, self.path)

    @property
    def suggestions(self):
        listed = self.cli.json("suggestions", self.path)["suggestions"]
        return [(each["old"], each["new"], each["author"]) for each in listed]

    @property
    def comments(self):
        return self.cli.json("comments", self.path)["comments"]

    @property
    def text(self):
        return self.cli.json("export", self.path)["text"]


def rewritten(source, name, change, without=(), part="word/document.xml"):
    """Gives a copy of a Word file whose text has been changed as XML."""
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(source.with_name(name), "w") as new:
        for member in set(old.namelist()) - set(without):
            data = old.read(member)
            new.writestr(member, change(data.decode()) if member == part else data)
    return source.with_name(name)


def tracked(xml, old, new, author="Ann Lee"):
    signed = f'w:id="900" w:author="{author}" w:date="2027-01-05T10:00:00Z"'
    change = (
        f"</w:t></w:r><w:del {signed}>"
        f'<w:r><w:delText xml:space="preserve">{old}</w:delText></w:r></w:del>'
        f'<w:ins {signed}><w:r><w:t xml:space="preserve">{new}</w:t></w:r></w:ins>'
        '<w:r><w:t xml:space="preserve">'
    )
    return xml.replace(old, change, 1)


def paragraph(words, style="BodyText"):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{words}</w:t></w:r></w:p>'


def paragraph_with(xml, words):
    return re.search(f"<w:p>(?:(?!<w:p>).)*{words}.*?</w:p>", xml)[0]


def commented(source, on, words):
    """Gives a copy of a Word file, which has comments already, with another."""
    number = 100 + len(source.name)
    anchor = (
        f'</w:t></w:r><w:commentRangeStart w:id="{number}"/><w:r><w:t>{on}</w:t></w:r>'
        f'<w:commentRangeEnd w:id="{number}"/><w:r><w:t xml:space="preserve">'
    )
    comment = (
        f'<w:comment w:id="{number}" w:author="Ann Lee" w:date="2027-01-05T10:00:00Z">'
        f"{paragraph(words)}</w:comment></w:comments>"
    )
    anchored = rewritten(source, f"a{source.name}", lambda xml: xml.replace(on, anchor, 1))
    return rewritten(
        anchored,
        f"b{anchored.name}",
        lambda xml: xml.replace("</w:comments>", comment),
        part="word/comments.xml",
    )
