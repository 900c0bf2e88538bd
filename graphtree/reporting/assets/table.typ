// A report's text and tables. Users' text is in `data` as strings, so it is never read as markup.
#let ink = rgb("#1c2530")
#let muted = rgb("#55616e")
#set text(size: 9.5pt, fill: ink, lang: data.language)
// The Chinese font has no bold: it is stroked.
#let stroked(body) = {
  show regex(data.square): set text(stroke: 0.028em + ink)
  body
}
#let bold(body) = text(weight: "bold", stroked(body))
// Lets long words break anywhere. It is costly, as each letter is a box.
#let long-word = regex("\\S{30,}")
#let breakable(words) = if long-word not in words { words } else {
  show long-word: it => it.text.clusters().map(box).join()
  words
}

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
} else {
  let words = if "cramped" in cell { breakable(cell.text) } else { cell.text }
  if "depth" not in cell { return words }
  guides(cell.depth, cell.indent * 1pt)
  pad(left: cell.depth * cell.indent * 1pt, words)
}

#let grid-of(columns, ..cells) = text(size: data.table.size * 1pt, table(
  columns: columns.map(column => column.width * 1pt),
  align: (x, y) => if columns.at(x).numbers { right } else { left },
  inset: (x: data.table.inset * 1pt, y: 4pt),
  stroke: (top: 0.4pt + rgb("#dde2e8"), rest: none),
  ..cells,
))

#let cells-of(rows) = for row in rows {
  let is-tall = row.any(cell => "tall" in cell)
  row.map(cell => table.cell(breakable: is-tall, fill: if "fill" in cell { rgb(cell.fill) }, content-of(cell)))
}

// Some rows of a long table, each group on a page of its own size. `tabled` puts these strips together.
#let strips(columns, groups) = for rows in groups {
  page(width: auto, height: auto, margin: 0pt, fill: none, grid-of(columns, ..cells-of(rows)))
}

#let tabled(part) = grid-of(
  part.columns,
  table.header(..part.columns.map(column => {
    let side = if column.numbers { right } else { left }
    table.cell(fill: rgb("#eef1f5"), align: side + bottom, bold(breakable(column.heading)))
  })),
  ..part.rows.map(row => if type(row) == array { cells-of((row,)) } else {
    table.cell(colspan: part.columns.len(), breakable: false, inset: 0pt, image(row.file, page: row.page, width: 100%))
  }).flatten(),
  ..part.total.map(cell => table.cell(stroke: (top: 0.8pt + muted), bold(content-of(cell)))),
)
