// The page of one figure. `drawing.py` gives its marks and words as JSON, so no text is ever read as markup.
// A point is a pair of shares of the plot's width and height, from its top left corner.
#let shown = json(bytes(sys.inputs.figure))

#set document(date: none)
#set page(width: 3.4in, height: auto, margin: (left: 2pt, right: 9pt, top: 6pt, bottom: 4pt))
#set text(font: ("Libertinus Serif", "New Computer Modern Math"), size: 9pt, top-edge: 0.7em, bottom-edge: -0.2em)
#set par(leading: 1pt)

#let at((x, y)) = (x * 100%, y * 100%)
#let label(words) = words.at(0) + super(typographic: false, size: 0.72em, words.at(1))
#let pinned(point, side, body) = place(dx: at(point).at(0), dy: at(point).at(1), box(width: 0pt, height: 0pt, place(side, body)))

// Each marker's corners, around a centre at (0, 0).
#let corners = (
  square: ((-1, -1), (1, -1), (1, 1), (-1, 1)).map(((x, y)) => (0.9 * x, 0.9 * y)),
  up: ((0, -1.2), (1.1, 0.8), (-1.1, 0.8)),
  diamond: ((0, -1.35), (1.35, 0), (0, 1.35), (-1.35, 0)),
  down: ((0, 1.2), (1.1, -0.8), (-1.1, -0.8)),
  left: ((-1.2, 0), (0.8, 1.1), (0.8, -1.1)),
  plus: ((1, 3), (1, 1), (3, 1), (3, -1), (1, -1), (1, -3), (-1, -3), (-1, -1), (-3, -1), (-3, 1), (-1, 1), (-1, 3))
    .map(((x, y)) => (0.4 * x, 0.4 * y)),
)
#corners.insert("cross", corners.plus.map(((x, y)) => (0.75 * (x + y), 0.75 * (x - y))))

#let marker(style) = {
  let (colour, radius) = (rgb(style.colour), style.size * 0.5pt)
  let paint = (stroke: colour + 0.65pt, fill: if style.hollow { white } else { colour })
  if style.marker == "circle" { place(dx: -radius, dy: -radius, circle(radius: radius, ..paint)) }
  else { place(polygon(..paint, ..corners.at(style.marker).map(((x, y)) => (x * radius, y * radius)))) }
}

#let draw((style, lines, bands, markers)) = {
  set align(top + left)  // or a line that leaves the plot would be centred on it
  let colour = rgb(style.colour)
  let dashes = style.dashes.map(length => length * style.width * 1pt)
  let pen = (paint: colour, thickness: style.width * 1pt, dash: if dashes != () { dashes }, join: "round")
  for band in bands { place(polygon(fill: colour.transparentize(86%), ..band.map(at))) }
  for (first, ..rest) in lines { place(curve(stroke: pen, curve.move(at(first)), ..rest.map(at).map(curve.line))) }
  for (x, y) in markers.map(at) { place(dx: x, dy: y, marker(style)) }
}

#let rule(start, end, stroke) = place(line(start: at(start), end: at(end), stroke: stroke))
#let (faint, firm) = (luma(90%) + 0.4pt, (thickness: 0.6pt, cap: "square"))
#let y-ticks = shown.y_ticks.map(((y, words)) => (y, text(size: if shown.has_rows { 8pt } else { 1em }, baseline: 0.07em, label(words))))

#let plot = box(width: 100%, height: shown.height * 1pt, {
  for (x, words) in shown.x_ticks {
    rule((x, 0), (x, 1), faint)
    place(dx: x * 100%, dy: 100%, line(angle: 90deg, length: 2.5pt, stroke: firm))
    pinned((x, 1), top + center, pad(top: 6pt, box(width: 6em, label(words))))
  }
  for (y, words) in y-ticks {
    rule((0, y), (1, y), faint)
    if not shown.has_rows { place(dx: -2.5pt, dy: y * 100%, line(length: 2.5pt, stroke: firm)) }
    pinned((0, y), horizon + right, pad(right: 5.5pt, box(width: 20em, words)))
  }
  place(box(width: 100%, height: 100%, clip: true, shown.layers.map(draw).join()))
  rule((0, 0), (0, 1), firm)
  rule((0, 1), (1, 1), firm)
})

#context grid(
  columns: (auto, calc.max(0pt, ..y-ticks.map(((_, words)) => measure(words).width)) + 10pt, 1fr),
  row-gutter: 17pt,
  align: center + horizon,
  rotate(-90deg, reflow: true, shown.y_label), [], plot,
  [], [], shown.x_label,
)

#let entries = shown.legend.map(((words, layer)) => grid(
  columns: 2, column-gutter: 4pt, align: left + horizon, box(width: 21pt, height: 6pt, draw(layer)), words,
))
#if entries != () {
  set text(size: 8pt)
  // The entries run down each column in turn.
  let columns = entries.chunks(calc.ceil(entries.len() / shown.legend_columns))
  block(above: 7pt, width: 100% + 7pt, align(center, {
    grid(columns: columns.len(), column-gutter: 8pt, align: left, ..columns.map(each => stack(spacing: 3pt, ..each)))
    if shown.legend_note != "" { block(above: 3pt, shown.legend_note) }
  }))
}
