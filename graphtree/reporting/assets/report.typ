// Lays out `data`, a report. Users' text is in it as strings, so it is never read as markup.
#let ink = rgb("#1c2530")
#let muted = rgb("#55616e")
#set document(title: data.title)
#set text(size: 9.5pt, fill: ink, lang: data.language)
// The Chinese font has no bold: it is stroked.
#let stroked(body) = {
  show regex(data.square): set text(stroke: 0.028em + ink)
  body
}
#let bold(body) = text(weight: "bold", stroked(body))
#set page(
  paper: "a4",
  flipped: true,
  margin: (x: 14mm, top: 13mm, bottom: 15mm),
  footer: context text(size: 8pt, fill: muted, [#data.title #h(1fr) #counter(page).display("1 / 1", both: true)]),
)

// Show rules are kept local: one that spans the document takes memory for every piece of text in it.
#let titled(title) = {
  show heading: it => block(
    width: 100%, above: 20pt, below: 10pt, inset: (bottom: 5pt), stroke: (bottom: 1pt + ink), sticky: true,
    text(size: 14pt, stroked(it.body)),
  )
  heading(title)
}
#let subtitled(title) = {
  show heading: it => block(above: 16pt, below: 8pt, sticky: true, text(size: 11pt, stroked(it.body)))
  heading(level: 2, title)
}

// A word too long for its column may break anywhere.
#let long-word = regex("\\S{36,}")
#let breakable(words) = if long-word not in words { words } else {
  show long-word: it => it.text.clusters().map(box).join()
  words
}

#let fitted(figure, height, largest) = layout(room => {
  let factor = calc.min(room.width.pt() / figure.width, height / figure.height, largest)
  scale(factor * 100%, reflow: true, picture(figure))
})

#let inset = data.table.inset * 1pt
#let rule = 0.4pt + rgb("#dde2e8")

// An outline's cell has a guide for each decision above it, and an elbow from the last.
#let guides(depth, step) = place(top + left, dy: -4pt, curve(
  stroke: 0.6pt + rgb("#9aa3ad"),
  ..range(depth).map(level => (
    curve.move(((level + 0.3) * step, 0pt)),
    curve.line((0pt, 100% + 8pt), relative: true),
  )).flatten(),
  curve.move(((depth - 0.7) * step, 7pt)),
  curve.line((0.5 * step, 0pt), relative: true),
))

#let content-of(cell) = if "bar" in cell {
  rect(width: cell.bar * 100%, height: 6pt, fill: rgb("#4f9bd4"))
} else if "depth" in cell {
  guides(cell.depth, cell.indent * 1pt)
  pad(left: cell.depth * cell.indent * 1pt, breakable(cell.text))
} else {
  breakable(cell.text)
}

// The extra width keeps rounding from wrapping a line.
#let line-style = (breakable: false, spacing: 0pt, width: 100% + 1pt, inset: (y: 4pt), stroke: (top: rule))

// Rows as lines of gaps, numbers and boxes. It is one loop, as Typst keeps the result of every call in memory.
// The clip ends an outline's guides.
#let as-lines(rows, is-outline) = for row in rows {
  block(..line-style, clip: is-outline, for piece in row {
    if type(piece) == float {
      h(piece * 1pt)
    } else if type(piece) == str {
      // The font kerns this one pair of digits.
      if "11" in piece { text(kerning: false, piece) } else { piece }
    } else {
      let fill = if "fill" in piece { rgb(piece.fill) }
      let is-plain = "bar" not in piece and "depth" not in piece and long-word not in piece.text
      let body = if is-plain { piece.text } else { content-of(piece) }
      box(width: piece.width * 1pt, inset: (x: inset), outset: (y: 4pt), fill: fill, body)
    }
  })
}

#let tabled(part) = {
  set text(size: data.table.size * 1pt)
  let (columns, rows) = part
  table(
    columns: columns.map(column => column.width * 1pt),
    align: (x, y) => (if columns.at(x).numbers { right } else { left }) + (if y == 0 { bottom } else { top }),
    inset: (x: inset, y: 4pt),
    stroke: (x, y) => (top: if y > 0 { rule }),
    table.header(..columns.map(column => table.cell(fill: rgb("#eef1f5"), bold(breakable(column.heading))))),
    ..if part.long {
      (table.cell(colspan: columns.len(), inset: 0pt, align: left, as-lines(rows, part.outline)),)
    } else {
      rows.flatten().map(cell => {
        table.cell(breakable: false, fill: if "fill" in cell { rgb(cell.fill) }, content-of(cell))
      })
    },
    ..part.total.map(cell => table.cell(stroke: (top: 0.8pt + muted), bold(content-of(cell)))),
  )
}

#let shown(item) = if item.kind == "table" {
  item.parts.map(tabled).join()
} else if item.kind == "picture" {
  block(width: 100%, breakable: false, align(center, fitted(item.figure, if item.upright { 705 } else { 462 }, 0.85)))
} else if item.kind == "charts" {
  grid(columns: (1fr, 1fr, 1fr), gutter: 10pt, ..item.figures.map(figure => fitted(figure, 470, 0.66)))
} else if item.kind == "heading" {
  subtitled(item.text)
} else if item.kind == "note" {
  block(above: 8pt, text(size: 8.5pt, fill: muted, breakable(item.text)))
} else if item.kind == "code" {
  show raw: set text(size: 7.5pt, font: ("DejaVu Sans Mono", ..fonts))
  block(width: 100%, inset: 7pt, fill: rgb("#f5f7f9"), raw(item.text, block: true))
} else {
  block(spacing: 8pt, list(breakable(item.text)))
}

#text(size: 22pt, weight: "bold", stroked(breakable(data.title)))
#block(above: 10pt, text(fill: muted, data.subtitle))
#block(context {
  let entries = query(heading.where(level: 1)).map(it => {
    box(link(it.location())[#it.body #text(fill: muted, str(it.location().page()))])
  })
  (bold(data.contents), ..entries).join(h(14pt))
})
#for (place, section) in data.sections.enumerate() {
  let body = [#titled(section.title) #section.blocks.map(shown).join()]
  let is-long = section.blocks.any(item => item.kind == "table" and item.parts.first().rows.len() > 30)
  if section.upright {
    page(flipped: false, body)
  } else if is-long or place == 0 {
    body
  } else {
    // A section that fits a page is not parted. Measuring lays it out once more, so a long one is not measured.
    context block(width: 100%, above: 20pt, breakable: measure(body, width: 269mm).height > 181mm, body)
  }
}
