// Turns the pieces that pdf_pieces.py describes into content. Words are never read as markup.
#let inline(piece) = {
  if type(piece) == str { return piece }
  if "footnote" in piece {
    return footnote(piece.footnote.map(inline).join(default: []))
  }
  if "space" in piece { return h(piece.space * 0.25em) }
  if "picture" in piece { return box(image(piece.picture, width: piece.width * 1pt)) }
  let words = if piece.italic { emph(piece.text) } else { piece.text }
  if piece.bold { strong(words) } else { words }
}

#let inlines(pieces) = pieces.map(inline).join(default: [])
