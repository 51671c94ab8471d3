// The letters and lengths of a book's design, and how it sets each kind of paragraph.
#import "inline.typ": inlines
#let book = json("data.json")
#let design = book.design
#let size = book.layout.size * 1pt
#let pitch = book.layout.line * 1pt  // every gap in the text is a whole number of these
#let leading = pitch - size
#let measure-width = (book.layout.width - book.layout.inside - book.layout.outside) * 1pt
#let ink = if book.for_printer { cmyk(0%, 0%, 0%, 100%) } else { black }
#let side = if design.is_centred { center } else { start }
#let is-large = not design.is_justified
#let DROPPED-LINES = 3

// Large print has nothing smaller than its text, and nothing much larger.
#let scaled(factor) = size * if is-large { calc.max(1, calc.pow(factor, 0.5)) } else { factor }

#let display(factor, body) = text(
  font: (design.display_font, ..book.fonts), size: scaled(factor), hyphenate: false, body,
)

// Such as a chapter's number, or a running head. Figures alone would be lost among small capitals.
#let as-label(factor, body) = if design.labels == "sans" {
  display(factor, text(weight: if is-large { "regular" } else { "semibold" }, number-type: "lining", body))
} else if type(body) == str and body.match(regex("^\\d+$")) != none {
  display(factor * 1.1, text(number-type: "lining", body))
} else {
  display(factor * 1.1, text(tracking: 0.07em, smallcaps(all: true, body)))
}

#let as-title(factor, body) = display(factor, {
  set text(style: "italic") if design.titles == "italic"
  set text(weight: "bold") if design.titles == "bold"
  body
})

#let ornament(factor) = text(
  font: (design.display_font, ..book.fonts),
  size: size * factor * if design.ornament == "◆" { 0.6 } else { 1 },
  design.ornament,
)

// Lines that are neither justified nor indented, such as those of a title. They are made even,
// by narrowing them for as long as that takes no more of them.
#let loose(alignment, body, leading: 0.2em) = {
  set align(alignment)
  set par(justify: false, first-line-indent: 0pt)
  set text(hyphenate: false)
  context {
    let lines = par(leading: leading, body)
    let height(width) = measure(lines, width: width).height
    let widths = range(100, 49, step: -5).map(share => share * measure-width / 100)
    let fitting = widths.filter(width => height(width) <= height(measure-width))
    let is-one-line = measure(lines).width <= measure-width
    block(width: if is-one-line { 100% } else { fitting.last() }, lines)
  }
}

#let bookmark(level, words) = if not book.for_printer and words != "" {
  place(hide(heading(level: level, words)))
}

// A chapter's first words, of which the first few are in small capitals.
#let led(words, lead) = {
  let (first, others) = (words.slice(0, lead), words.slice(lead))
  text(tracking: 0.04em, smallcaps(all: true, inlines(first.flatten())))
  inlines(others.flatten())
}

// The same with a capital of the usual size before them.
#let with-small-capitals(it) = {
  let first = it.words.first().first()
  let initial = if type(first) == str { it.initial } else { first + (text: it.initial) }
  par(inlines((initial,)) + led((it.beheaded, ..it.words.slice(1)), it.lead) + inlines(it.pieces))
}

// A chapter's first letter, so many lines tall, after any marks before it.
#let capital(it, lines) = {
  let letter = it.initial.slice(it.marks.len())
  let bare(size, body) = text(
    size, top-edge: "cap-height", bottom-edge: "baseline", number-type: "lining", body,
  )
  let small = measure(bare(size, letter)).height
  let tall = small + (lines - 1) * pitch
  box(inset: (top: 0.8 * size - small, right: 0.25em), stack(
    dir: ltr, bare(1.4 * size, it.marks), bare(size * (tall / small), letter),
  ))
}

// A letter with a tail, such as Q, needs the line below it too.
#let lines-under(it) = {
  let letter = text(top-edge: "baseline", bottom-edge: "bounds", it.initial.slice(it.marks.len()))
  if measure(text(number-type: "lining", letter)).height > 0.06 * size { 1 } else { 0 }
}

// A word without the space after it.
#let trimmed(word) = word.map(piece => if type(piece) == str { piece.trim(" ", at: end) } else if "text" in piece {
  piece + (text: piece.text.trim(" ", at: end))
} else { piece })

// Sets as many words beside a large capital as fit there. One line alone gets a raised one.
#let with-drop-capital(it) = context {
  let words = (it.beheaded, ..it.words.slice(1))
  let first(count) = led(words.slice(0, count), calc.min(it.lead, count))
  let beside(body) = par(first-line-indent: 0pt, body)
  let lines-of(body, width) = calc.round((measure(beside(body), width: width).height + leading) / pitch)
  let room(lines) = measure-width - measure(capital(it, lines)).width
  let lines = range(DROPPED-LINES, 1, step: -1).find(lines => (
    lines-of(first(words.len()), room(lines)) >= lines
  ))
  if lines == none {
    let raised = text(1.8 * size, top-edge: 0.8 * size, bottom-edge: -0.2 * size, it.initial)
    return par(raised + led(words, it.lead) + inlines(it.pieces))
  }
  let (low, high) = (1, words.len())
  while low < high {
    let middle = calc.div-euclid(low + high + 1, 2)
    if lines-of(first(middle), room(lines)) <= lines + lines-under(it) { low = middle } else { high = middle - 1 }
  }
  let rest = words.slice(low).flatten() + it.pieces
  let lines-beside = if rest == () { first(low) } else {
    led(words.slice(0, low - 1) + (trimmed(words.at(low - 1)),), calc.min(it.lead, low))
    linebreak(justify: true)
  }
  let halves = (capital(it, lines), beside(lines-beside))
  block(spacing: leading, grid(columns: (auto, 1fr), ..halves))
  if rest != () { par(inlines(rest)) }
}

#let first-paragraph(it) = if "words" not in it {
  par(inlines(it.pieces))
} else if design.opening == "drop capital" {
  with-drop-capital(it)
} else if design.opening == "small capitals" {
  with-small-capitals(it)
} else {
  par(inlines(it.words.flatten() + it.pieces))
}

// A block that stands apart from the text, by an empty line above and below.
#let apart(body, ..more) = block(width: 100%, spacing: leading + pitch, ..more, body)

// What is set in a size of its own takes a whole number of lines all the same.
#let on-grid(body) = context {
  let height = measure(body, width: measure-width).height
  let lines = calc.ceil((height + leading) / pitch - 0.01)
  block(width: 100%, height: lines * pitch - leading, align(horizon, body))
}

#let paragraph(it, goes-on) = {
  let words = inlines(it.pieces)
  set par(linebreaks: "simple") if it.is_long  // the best breaks take 3 kB of memory a character
  if it.style == "body" {
    par(first-line-indent: (amount: 1.3em, all: true), words)
  } else if it.style == "first" {
    first-paragraph(it)
  } else if it.style == "ornament" {
    apart(sticky: true, block(width: 100%, height: size, align(center + horizon, ornament(1.15))))
  } else if it.style == "break" {
    apart(sticky: true, align(center, words))
  } else if it.style == "scene" {
    apart(sticky: true, bookmark(it.level, it.bookmark) + on-grid(loose(side, as-title(1.1, words))))
  } else if it.style == "figure" {
    apart(on-grid(align(center, words)))
  } else if it.style == "quote" {
    let indent = if goes-on { 1.3em } else { 0pt }
    apart(inset: (x: 1.5em), par(first-line-indent: (amount: indent, all: true), words))
  } else if it.style == "verse" {
    apart(inset: (x: 2em), par(justify: false, text(hyphenate: false, words)))
  } else {
    apart(align(center, par(justify: false, text(hyphenate: false, words))))
  }
}

// An epigraph stands in the middle, as wide as it needs, with its source below its end.
#let epigraph(all) = context {
  set par(justify: false)
  set text(hyphenate: false)
  let lines = all.map(it => if it.style == "source" {
    text(scaled(0.92), inlines(it.pieces))
  } else if is-large { inlines(it.pieces) } else { emph(inlines(it.pieces)) })
  let widest = calc.max(..lines.map(words => measure(words).width)) + 1pt
  let spare = measure-width - calc.min(widest, 0.76 * measure-width)
  apart(inset: (x: spare / 2), for (it, words) in all.zip(lines) {
    align(if it.style == "source" { end } else { start }, par(words))
  })
}

// The paragraphs of a quotation, and centred lines that follow each other, have no gaps between.
#let paragraphs(all) = {
  let motto = ()
  for (index, it) in all.enumerate() {
    let is-of-epigraph = it.style in ("epigraph", "source")
    if motto != () and (not is-of-epigraph or motto.last().style == "source") {
      epigraph(motto)
      motto = ()
    }
    let goes-on = index > 0 and it.style in ("quote", "centred") and all.at(index - 1).style == it.style
    if goes-on { v(leading, weak: true) }
    if is-of-epigraph { motto.push(it) } else { paragraph(it, goes-on) }
  }
  if motto != () { epigraph(motto) }
}
