// Sets the submission that pdf.py describes.
#import "inline.typ": inlines
#let book = json("data.json")
#let (width, height, margin) = book.page.map(length => length * 1pt)
#let line-of(style) = style.size * style.spacing * 1.15pt

#set document(title: book.title, author: book.authors)
#set page(width: width, height: height, margin: margin)
#set text(
  font: book.fonts, size: book.styles.at("Body Text").size * 1pt, ..book.language,
  top-edge: 0.8em, bottom-edge: -0.2em, hyphenate: false,
)
#show heading: it => it.body
#show footnote.entry: set text(size: book.styles.at("Footnote Text").size * 1pt)
#show footnote.entry: set par(leading: 0.25em, first-line-indent: 0pt)
#show footnote.entry: set align(start)

#let paragraph(it) = {
  let style = book.styles.at(it.style)
  let leading = line-of(style) - style.size * 1pt
  set text(size: style.size * 1pt)
  set align((start: start, center: center, end: end).at(style.align))
  set par(leading: leading)
  if style.starts_page { pagebreak(weak: true) }
  let stays = style.starts_page or it.style == "Title"  // space at the top of a page
  if stays { v(style.above * 1pt) }
  block(
    width: 100%, inset: (x: style.inset * 1pt), sticky: style.keeps_with_next,
    above: leading + if stays { 0pt } else { style.above * 1pt },
    below: leading + style.below * 1pt,
    if style.level > 0 {
      place(hide(heading(level: style.level, it.bookmark)))
    } + par(first-line-indent: (amount: style.indent * 1pt, all: true), inlines(it.pieces)),
  )
}

#book.title_page.map(paragraph).join()
#counter(page).update(0)
#if book.body != () {
  set page(header: align(end, book.header + context counter(page).display()))
  book.body.map(paragraph).join()
}
