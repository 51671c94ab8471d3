"""A design as the style sheet of an e-book. The reader's own letters and colours stay."""

from taleloom.app.formats.write.designs import Design

COMMON = """h1, h2, h3 { font-weight: normal; hyphens: none; page-break-after: avoid; }
.title, .part { margin: 25% 0 1em; font-size: 2em; }
.chapter { margin: 2.5em 0 1.5em; font-size: 1.6em; }
.scene { margin: 1.5em 0 0.75em; font-size: 1.1em; }
.label { display: block; margin-bottom: 0.8em; font-size: 0.6em; font-style: normal; }
.gap { font-size: 0; }
p { margin: 0; text-indent: 0; orphans: 2; widows: 2; }
p + p, blockquote + p, div.verse + p { text-indent: 1.3em; }
p.figure, p.sign, div.centred-text { margin: 1em 0; }
p.figure, p.sign, div.centred-text p { text-align: center; text-indent: 0; }
p.figure + p, p.sign + p, blockquote.epigraph + p { text-indent: 0; }
blockquote, div.verse { margin: 1em 2em; }
div.verse p { margin: 1em 0; text-align: start; text-indent: 0; white-space: pre-wrap; }
blockquote.epigraph { margin: 1em 12% 2em; }
blockquote.epigraph p, .motto p { margin: 0.4em 0; text-align: start; text-indent: 0; }
blockquote.epigraph p.source, .motto p.source { font-size: 0.9em; text-align: end; }
.dedication, .motto { margin: 25% 10% 0; }
.copyright { margin-top: 25%; font-size: 0.85em; }
.page p { padding: 0.35em 0; text-indent: 0; }
.page p.subtitle { font-size: 1.25em; }
.page p.author { margin: 2.5em 0; font-size: 1.4em; }
hr { width: 20%; margin: 1.5em 40%; border: 0; border-top: 1px solid; }
a.noteref { font-size: 0.75em; line-height: 0; vertical-align: super; text-decoration: none; }
aside { margin-top: 1.5em; font-size: 0.85em; }
nav ol { padding-left: 1em; list-style: none; }
nav li { margin: 0.4em 0; }
nav a { text-decoration: none; }
img { max-width: 100%; }
"""
TITLES = {"italic": "font-style: italic;", "roman": "", "bold": "font-weight: bold;"}
OPENINGS = {
    "small capitals": "p.opening::first-line { font-variant: small-caps; }",
    "drop capital": "p.opening::first-letter { float: left; margin: 0.06em 0.08em 0 0; "
    "font-size: 3.3em; line-height: 0.8; }\np.opening + * { clear: left; }",
    "plain": "body { font-family: sans-serif; font-size: 1.3em; line-height: 1.4; }",
}


def style_sheet(design: Design) -> str:
    """Gives the style sheet of a design."""
    side = "center" if design.is_centred else "start"
    label = "font-family: sans-serif;" if design.is_sans else "font-variant: small-caps;"
    rules = [
        f"h1, h2, h3, .dedication p, .copyright p, .list p, .titles p {{ text-align: {side}; }}",
        f"h1, h2, h3 {{ {TITLES[design.titles]} }}",
        f".label, .title, p.series, p.publisher {{ {label} letter-spacing: 0.05em; }}",
        ".title { font-style: normal; }",
        # A reader that cannot draw the ornament knows no @supports either, and keeps the rule.
        '@supports (content: "x") {',
        "hr { height: auto; margin: 1em 40%; border: 0; color: inherit; text-align: center; }",
        f'hr::after {{ content: "{design.ornament}"; white-space: nowrap; }}',
        "}",
        OPENINGS[design.opening],
    ]
    if design.is_sans:
        rules.append("h1, h2, h3 { font-family: sans-serif; }")
    if design.has_flourish:
        flourish = f'content: "{design.ornament}"; display: block; margin-top: 0.6em;'
        rules.append(f".chapter::after, .part::after {{ {flourish} font-size: 0.8em; }}")
    if not design.is_justified:
        rules.append("p { text-align: start; hyphens: none; }")
    return COMMON + "\n".join(rules) + "\n"
