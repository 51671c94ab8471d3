"""Small documents of each kind, spelled out by hand, and a plain view of what was imported."""

from taleloom.app.story.content.comment_values import words_of
from taleloom.app.story.outline.entries import all_of
from tests.support.foreign import zipped

ODF = " ".join(
    f'xmlns:{name}="urn:{name}"'
    for name in ["office", "text", "style", "fo", "draw", "xlink", "table", "dc"]
)


def whole_text(story):
    return story.passages.styled(0, story.length)


def with_style(story, style):
    text = whole_text(story)
    return [text[span.start : span.end] for span in text.spans if span.style == style]


def comments(story):
    """Lists the comments and footnotes with their words. A footnote has a † before it."""
    text = whole_text(story)
    signs = {"comment": "", "footnote": "† "}
    notes = (span for span in text.spans if span.style in signs)
    return [(text[s.start : s.end], signs[s.style] + words_of(s.value)) for s in notes]


def headings(story):
    return [(entry.role, entry.title) for entry in all_of(story.entries()) if entry.is_headed]


def run(text, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def paragraph(content="", properties=""):
    content = content if content.startswith("<") or not content else run(content)
    return f"<p><pPr>{properties}</pPr>{content}</p>"


def docx(*paragraphs, **parts):
    body = "".join(each if each.startswith("<") else paragraph(each) for each in paragraphs)
    parts = {
        f"word/{name}.xml": f"<x>{xml}</x>" for name, xml in (parts | {"document": body}).items()
    }
    return zipped({"[Content_Types].xml": "", **parts})


def odt(body, styles="", direct="", kind="text", **files):
    content = (
        f"<office:document-content {ODF}><office:automatic-styles>{direct}"
        f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}>"
        "</office:body></office:document-content>"
    )
    named = f"<office:document-styles {ODF}><office:styles>{styles}</office:styles>"
    return zipped(
        {"content.xml": content, "styles.xml": f"{named}</office:document-styles>"} | files
    )


def epub(*pages, css="", contents=(), **files):
    names = [f"p{number}.xhtml" for number in range(len(pages))]
    items = "".join(f'<item id="{name}" href="{name}"/>' for name in names)
    order = "".join(f'<itemref idref="{name}"/>' for name in names)
    points = "".join(
        f'<navPoint><navLabel><text>{label}</text></navLabel><content src="{name}"/></navPoint>'
        for label, name in zip(contents, names, strict=False)
    )
    head = '<?xml version="1.0"?><html><head><title/><link rel="stylesheet" href="a.css"/></head>'
    return zipped({
        "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
        "book/a.opf": f"<package><metadata><title>Tide</title></metadata><manifest>{items}"
        '<item id="n" href="a.ncx" media-type="application/x-dtbncx+xml"/></manifest>'
        f"<spine>{order}</spine></package>",
        "book/a.ncx": f"<ncx><navMap>{points}</navMap></ncx>",
        "book/a.css": css,
        **{f"book/{n}": f"{head}<body>{p}</body></html>"
           for n, p in zip(names, pages, strict=True)},
        **files,
    })  # fmt: skip


def rtf(body):
    return ("{\\rtf1\\ansi " + body + "}").encode("latin-1")


def scrivener():
    """The files of a project, by their paths."""

    def item(id_, title, kind="Text", *children, facts="<IncludeInCompile>Yes</IncludeInCompile>"):
        return (
            f'<BinderItem UUID="{id_}" Type="{kind}"><Title>{title}</Title>'
            f"<MetaData>{facts}</MetaData><Children>{''.join(children)}</Children></BinderItem>"
        )

    drafted = "<IncludeInCompile>Yes</IncludeInCompile><StatusID>2</StatusID>"
    weir = item(
        "W", "The Weir", "Folder", item("A", "Dawn", facts=drafted), item("B", "Cut", facts="")
    )
    binder = (
        item("D", "Draft", "DraftFolder", item("P", "Water", "Folder", weir, item("C", "The Mill")))
        + item("R", "Research", "ResearchFolder", item("S", "Sluices"), item("M", "Map", "PDF"))
        + item("T", "Trash", "TrashFolder", item("X", "Old"))
    )
    note = r"\{\\Scrv_annot \\color=\{\\R=1\\G=0\\B=0\} \\text=Too early?\\end_Scrv_annot\}"
    linked = r'{\field{\*\fldinst{HYPERLINK "scrivcmt://1"}}{\fldrslt the mill}}'
    data = {
        "A/content.rtf": rtf(rf"Osric {{\i woke}}.{note}\par <$Scr_Ps::0>Come home.<!$Scr_Ps::0>"),
        "A/content.styles": "Q",
        "A/synopsis.txt": "He wakes.",
        "A/notes.rtf": rtf("Check the date."),
        "B/content.rtf": rtf("He dreamt."),
        "C/content.rtf": rtf(f"She ran {linked}."),
        "C/content.comments": '<Comments><Comment ID="1" Footnote="Yes">'
        r"{\rtf1 Built in 1802.}</Comment></Comments>",
        "W/synopsis.txt": "The weir breaks.",
        "S/content.rtf": rtf("They are of oak."),
        "X/content.rtf": rtf("Thrown away."),
    }
    return {
        "Tide.scrivx": f"<ScrivenerProject><Binder>{binder}</Binder><StatusSettings><StatusItems>"
        '<Status ID="2">First Draft</Status></StatusItems></StatusSettings></ScrivenerProject>',
        "Files/styles.xml": '<Styles><Style Name="Block Quote" ID="Q"/></Styles>',
    } | {f"Files/Data/{name}": content for name, content in data.items()}


def novelwriter():
    def item(handle, parent, name, kind="FILE", group="NOVEL", active="yes"):
        return (
            f'<item handle="{handle}" parent="{parent}" type="{kind}" class="{group}">'
            f'<name status="s1" active="{active}">{name}</name></item>'
        )

    items = (
        item("n", "None", "Novel", "ROOT") + item("a", "n", "Weir")
        + item("b", "a", "Cut", active="no")
        + item("c", "n", "Mill") + item("p", "None", "People", "ROOT", "CHARACTER")
        + item("o", "p", "Osric", group="CHARACTER")
    )  # fmt: skip
    return {
        "nwProject.nwx": "<novelWriterXML><project><name>Tide</name></project><settings>"
        '<autoReplace><entry key="O">Osric</entry></autoReplace><status><entry key="s1">New</entry>'
        f"</status></settings><content>{items}</content></novelWriterXML>",
        "content/a.nwd": "%%~name: Weir\n%%~kind: NOVEL/DOCUMENT\n## The Weir\n\n"
        "%Synopsis: The weir breaks.\n\n### Dawn\n\n@pov: Osric\n% Synopsis: He wakes.\n\n"
        "<O> _woke_, un[b]will[/b]ing.[footnote:f1]\n\n% Too early?\n\n> Come home. <\n\n"
        "%Footnote.f1: At five.\n",
        "content/b.nwd": "### Cut\n\nHe dreamt.\n",
        "content/c.nwd": "##! The Mill\n\n- She ran.\n",
        "content/o.nwd": "%%~name: Osric\n# Osric\n\nA keeper.\n",
    }


def write_all(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder
