// Sets the book that pdf.py describes: its pages, its matter and the openings of its chapters.
#import "inline.typ": inlines
#import "design.typ": *

#let sheet = book.layout
#let HEADED = ("chapter", "opening", "contents", "foreword", "afterword", "acknowledgements", "about-the-author")

#set document(date: none) if book.for_printer
#set document(
  title: book.title,
  author: if book.author == "" { () } else { book.author },
  description: if book.description != "" { book.description },
) if not book.for_printer
#set text(
  font: (design.font, ..book.fonts), size: size, fill: ink, ..book.language,
  top-edge: 0.8em, bottom-edge: -0.2em, hyphenate: design.is_justified, overhang: false,
  number-type: if is-large { "lining" } else { "old-style" },
  costs: (hyphenation: 150%, runt: 200%),
)
#set page(
  width: sheet.width * 1pt, height: sheet.height * 1pt, fill: none,
  margin: (
    inside: sheet.inside * 1pt, outside: sheet.outside * 1pt,
    top: sheet.top * 1pt, bottom: sheet.bottom * 1pt,
  ),
  binding: if book.is_right_to_left { right } else { left },
  header-ascent: 1.25 * size,
  footer-descent: 1.1 * size,
)
#set par(
  leading: leading, spacing: leading, justify: design.is_justified,
  justification-limits: (spacing: (min: 80%, max: 150%), tracking: (min: -0.006em, max: 0.012em)),
)
#show heading: it => it.body

// A printer takes no links, so a footnote's numbers are plain.
#let note-number(note) = super(str(counter(footnote).at(note.location()).first()))
#set footnote.entry(separator: line(length: 20%, stroke: 0.4pt + ink))
#show footnote.entry: it => {
  set align(start)
  set text(size: scaled(0.82), style: "normal", weight: "regular")
  set par(leading: 0.25em, first-line-indent: 0pt, justify: false)
  if book.for_printer { par(note-number(it.note) + h(0.2em) + it.note.body) } else { it }
}
#show footnote: it => if book.for_printer { h(0pt, weak: true) + note-number(it) } else { it }

// Pages
// -----

#let start-of(index) = label("section" + str(index))
#let is-recto() = calc.odd(here().page())
#let at-edge() = if design.is_centred { center } else if is-recto() { end } else { start }
#let numerals(section-side) = if section-side == "front" { "i" } else { "1" }

#let running-head(index, section) = context if here().page() != locate(start-of(index)).page() {
  let choices = if is-recto() { (section.running, book.title) } else { (book.author, book.title) }
  let heads = choices.filter(words => words != "").map(words => as-label(0.78, words))
  let head = heads.find(head => measure(head).width < 0.95 * measure-width)
  let rule = if is-large { (bottom: 0.5pt + ink) }  // since its head is as large as its text
  block(width: 100%, stroke: rule, outset: (bottom: 0.3em), align(at-edge(), head))
}

#let folio(section) = context align(at-edge(), display(0.88, counter(page).display(numerals(section.side))))

// In print, a page that is skipped stays bare, since no head is set outside a section.
#let turn-to(section) = {
  let is-verso = section.kind == "copyright" or (section.kind == "also-by" and section.side == "front")
  pagebreak(weak: true, to: if not book.for_printer { none } else if is-verso { "even" } else { "odd" })
}

// Openings
// --------

#let opening(section) = {
  let has-title = section.title != ()
  let lines = {
    if section.label != "" and has-title {
      loose(side, as-label(1.1, section.label))
      v(0.9 * pitch, weak: true)
    }
    if has-title {
      loose(side, as-title(if section.side == "body" { 1.7 } else { 1.5 }, inlines(section.title)))
    } else if design.labels == "sans" {
      loose(side, as-title(1.7, section.label))
    } else {
      loose(side, as-label(1.4, section.label))
    }
    if design.has_flourish {
      v(0.9 * pitch, weak: true)
      loose(center, ornament(1.5))
    } else if not design.is_centred and not is-large {
      v(0.9 * pitch, weak: true)
      line(length: 14%, stroke: 1.5pt + ink)
    }
  }
  if section.kind != "contents" { v(calc.round(sheet.lines / 7) * pitch) }
  block(above: 0pt, below: leading + 2 * pitch, sticky: true, on-grid(lines))
}

#let part-page(section) = {
  v(24%)
  let has-title = section.title != ()
  if section.label != "" { loose(side, as-label(if has-title { 1.2 } else { 1.7 }, section.label)) }
  v(1.2 * pitch, weak: true)
  if has-title { loose(side, as-title(2.1, inlines(section.title))) }
  v(1.5 * pitch, weak: true)
  if design.is_centred { loose(center, ornament(1.5)) }
  v(3 * pitch, weak: true)
  paragraphs(section.paragraphs)
}

// Matter
// ------

#let plain-lines(section, alignment, gap, look: body => body) = for it in section.paragraphs {
  loose(alignment, look(inlines(it.pieces)), leading: 0.3em)
  v(gap, weak: true)
}

// The largest size, up to a factor, at which the title has no word wider than the page.
#let book-title(factor) = context {
  let look(factor, words) = if design.labels == "sans" { as-title(factor, words) } else { as-label(factor, words) }
  let widest = calc.max(..book.title.split().map(word => measure(look(factor, word)).width))
  let fitted = factor * calc.min(1, calc.max(0.5, 0.95 * measure-width / calc.max(widest, 1pt)))
  loose(side, look(if book.title.len() > 60 { fitted * 0.6 } else { fitted }, book.title))
}

#let title-page(section) = {
  v(1.1fr)
  book-title(2.7)
  v(1.2 * pitch, weak: true)
  if book.subtitle != "" { loose(side, display(1.3, text(style: if is-large { "normal" } else { "italic" }, book.subtitle))) }
  v(1.2 * pitch, weak: true)
  if book.series != "" { loose(side, as-label(0.95, book.series)) }
  if design.is_centred and book.for_printer {
    v(2 * pitch, weak: true)
    loose(center, ornament(1.6))
  }
  v(0.6fr)
  if book.author != "" { loose(side, display(1.55, book.author)) }
  v(2 * pitch, weak: true)
  plain-lines(section, side, pitch / 2)
  v(2.2fr)
  if book.publisher != "" { loose(side, as-label(0.95, book.publisher)) }
}

#let contents-row(row, label-width) = context {
  let places = query(start-of(row.index))
  let number = if places == () { "…" } else {
    numbering(numerals(row.side), counter(page).at(places.first().location()).first())
  }
  let label = if row.label != "" { as-label(if row.kind == "part" { 0.95 } else { 0.88 }, row.label) }
  let title = if row.title != () { inlines(row.title) }
  if row.kind == "part" {
    let shown = (label, if title != none { as-title(1.05, title) }).filter(each => each != none)
    let words = loose(side, shown.join(h(0.8em)))
    return block(above: 1.5 * pitch, below: 0.7 * pitch, sticky: true, words)
  }
  set par(justify: false)
  set text(hyphenate: false, number-width: "tabular")
  let is-beside = label != none and label-width < measure-width / 3
  let words = if is-beside or label == none { title } else { label + h(0.6em) + title }
  block(spacing: leading + 0.25 * pitch, breakable: false, grid(
    columns: (if is-beside { label-width + 1em } else { 0pt }, 1fr, 2.6em),
    align: (start + top, start + top, end + bottom),
    if is-beside { label + sym.zws },
    words,
    number,
  ))
}

#let contents() = context {
  let labels = book.contents.filter(row => row.kind != "part").map(row => row.label)
  let widest = calc.max(0pt, ..labels.map(words => measure(as-label(0.88, words)).width))
  for (at, row) in book.contents.enumerate() {
    if at > 0 and row.side != book.contents.at(at - 1).side { v(leading + pitch, weak: true) }
    contents-row(row, widest)
  }
}

#let body-of(section) = if section.kind == "half-title" {
  v(24%)
  book-title(1.5)
  v(2 * pitch, weak: true)
  plain-lines(section, side, pitch / 2)
} else if section.kind == "title" {
  title-page(section)
} else if section.kind == "copyright" {
  v(1fr)
  set text(size: scaled(0.8), number-type: "lining")
  plain-lines(section, side, 0.9em)
} else if section.kind == "dedication" {
  v(24%)
  plain-lines(section, side, 0.6 * pitch, look: if is-large { body => body } else { emph })
} else if section.kind == "epigraph" {
  v(24%)
  paragraphs(section.paragraphs)
} else if section.kind == "also-by" {
  opening(section)
  plain-lines(section, side, 0.6 * pitch)
} else if section.kind == "part" {
  part-page(section)
} else {
  if section.kind == "opening" { v(calc.round(sheet.lines / 7) * pitch) } else { opening(section) }
  paragraphs(section.paragraphs)
  if section.kind == "contents" { contents() }
}

// The book
// --------

#if book.has_cover {
  page(margin: 0pt, image("cover", width: 100%, height: 100%, fit: "contain"))
}
#for (index, section) in book.sections.enumerate() {
  let is-first = index == 0 or (section.side != "front" and book.sections.at(index - 1).side == "front")
  let is-headed = section.kind in HEADED
  let is-numbered = is-headed or (section.side != "front" and not book.for_printer)
  turn-to(section)
  set page(
    header: if is-headed { running-head(index, section) },
    footer: if is-numbered { folio(section) },
    numbering: if not book.for_printer { numerals(section.side) },
  )
  if is-first and (index > 0 or book.has_cover) { counter(page).update(1) }
  [#metadata(none)#start-of(index)]
  if is-headed or section.kind in ("part", "also-by") { bookmark(section.level, section.bookmark) }
  body-of(section)
  if index + 1 == book.sections.len() [#metadata(none)<last-words>]
}
#context if book.for_printer and calc.odd(locate(<last-words>).page()) { page[] }
