// Lays out `data`, a report. It follows table.typ.
#set document(title: data.title)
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

#let fitted(figure, height, largest) = layout(room => {
  let factor = calc.min(room.width.pt() / figure.width, height / figure.height, largest)
  scale(factor * 100%, reflow: true, picture(figure))
})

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
  let is-long = section.blocks.any(item => item.kind == "table" and item.rows > 30)
  if section.upright {
    page(flipped: false, body)
  } else if is-long or place == 0 {
    body
  } else {
    // A section that fits a page is not parted. Measuring lays it out once more, so a long one is not measured.
    context block(width: 100%, above: 20pt, breakable: measure(body, width: 269mm).height > 181mm, body)
  }
}
