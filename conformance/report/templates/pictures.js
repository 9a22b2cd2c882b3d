// Draws a fault from the few numbers that its result holds. A picture is 360 units wide, so that
// its text can be read on a phone.
const WIDTH = 360;

function shape(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function canvas(parent, height, caption) {
  if (!parent.closest("[data-lead]")?.previousElementSibling.textContent.includes(caption)) add(parent, "p", caption);
  return shape(parent, "svg", { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": caption });
}

function scale(from, to, start, end) {
  return (value) => start + (end - start) * ((value - from) / (to - from) || 0);
}

function label(svg, x, y, text, className = "") {
  const anchor = x < 70 ? "start" : x > WIDTH - 70 ? "end" : "middle";
  shape(svg, "text", { x, y, "text-anchor": anchor, class: className }, text);
}

// With the fewest digits that tell the numbers apart.
function apart(numbers) {
  for (let digits = 4; ; digits++) {
    const shown = numbers.map((x) => Number.isInteger(x) ? x.toLocaleString("en") : `${+x.toPrecision(digits)}`);
    if (new Set(shown).size === new Set(numbers).size || digits === 17) return shown;
  }
}

// One statistic against its own limits. A limit is null where there is none.
function gauge(parent, [what, seen, low, high]) {
  const known = [seen, low ?? high, high ?? low];
  const x = scale(Math.min(...known), Math.max(...known), 24, WIDTH - 24);
  const [from, to] = [low === null ? 0 : x(low), high === null ? WIDTH : x(high)];
  const [shown, least, most] = apart(known);
  const svg = canvas(parent, 62, what);
  shape(svg, "line", { x1: 0, x2: WIDTH, y1: 31, y2: 31, class: "axis" });
  shape(svg, "rect", { x: from, y: 22, width: Math.max(to - from, 2), height: 18, class: "allowed" });
  shape(svg, "circle", { cx: x(seen), cy: 31, r: 6, class: "outside" });
  label(svg, x(seen), 14, `✗ found ${shown}`, "outside");
  const limits = low === null ? `up to ${most}` : high === null ? `from ${least}` : low === high ? least : `${least} to ${most}`;
  label(svg, (from + to) / 2, 56, `allowed ${limits}`);
}

// The outermost bins hold all that lies beyond the first and the last edge.
function histogram(parent, { edges, seen, expected, n, finite, centre, spread }, tails) {
  const step = (edges.at(-1) - edges[0]) / (edges.length - 1) || 1;
  const cuts = [edges[0] - step, ...edges, edges.at(-1) + step];
  const heights = (upTo, total) => [...upTo, total].map((count, i) => {
    const density = (count - (upTo[i - 1] ?? 0)) * step / (cuts[i + 1] - cuts[i] || step);
    return tails ? Math.log1p(Math.max(density, 0)) : density;
  });
  const [drawn, right] = [heights(seen, finite), heights(expected, n)];
  const x = scale(cuts[0], cuts.at(-1), 4, WIDTH - 4);
  const y = scale(0, Math.max(...drawn, ...right), 120, 4);
  const stairs = (all) => `M4,120${all.map((h, i) => `V${y(h)}H${x(cuts[i + 1])}`).join("")}V120`;
  const lost = n > finite ? ` ${(n - finite).toLocaleString("en")} are NaN or infinite.` : "";
  const svg = canvas(parent, 140,
    `${n.toLocaleString("en")} values (bars) against the distribution (line)${tails ? ", on a log scale" : ""}.${lost}`);
  shape(svg, "path", { d: stairs(drawn), class: "drawn" });
  shape(svg, "path", { d: stairs(right), class: "expected" });
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => edges[0] + share * (edges.at(-1) - edges[0]));
  const round = (x) => +x.toFixed(Math.min(100, Math.max(0, 1 - Math.floor(Math.log10(spread)))));
  const names = apart(ticks.map((z) => round(centre + spread * z)));
  ticks.forEach((z, i) => (i % 2 === 0 || names[i].length < 7) && label(svg, x(z), 135, names[i]));
}

function lagPlot(parent, { lags, seen, limit }) {
  const ratios = seen.map((value, i) => value / limit[i] || 0);
  const reach = Math.max(1.2, ...ratios.map(Math.abs));
  const distinct = [...new Set(lags)].sort((a, b) => a - b);
  const [x, y] = [scale(0, distinct.length - 1, 12, WIDTH - 12), scale(-reach, reach, 112, 8)];
  const svg = canvas(parent, 140, "The covariance at each lag, against the band that is allowed.");
  shape(svg, "rect", { x: 0, y: y(1), width: WIDTH, height: y(-1) - y(1), class: "allowed" });
  ratios.forEach((ratio, i) => shape(svg, "circle", {
    cx: x(distinct.indexOf(lags[i])), cy: y(ratio), r: Math.abs(ratio) > 1 ? 5 : 2.5,
    class: Math.abs(ratio) > 1 ? "outside" : "",
  }));
  const worst = lags[ratios.map(Math.abs).indexOf(Math.max(...ratios.map(Math.abs)))];
  label(svg, x(distinct.indexOf(worst)), 135, `lag ${worst.toLocaleString("en")}`);
}

function valueTable(parent, { rows }) {
  const table = add(parent, "table", "", "values");
  const head = add(add(table, "thead"), "tr");
  for (const name of ["index", "expected", "drawn", "ULP apart"]) add(head, "th", name);
  const body = add(table, "tbody");
  for (const row of rows) {
    const line = add(body, "tr");
    for (const key of ["index", "expected", "seen", "ulps"]) add(line, "td", row[key] ?? "");
  }
}

// A fault that these catch shows in the body of a histogram; any other needs a log scale.
const IN_THE_BODY = ["DIST-LAW", "DIST-MOMENTS", "DIST-ROUNDING", "RANGE-PILEUP"];

function drawFault(parent, item, most = Infinity) {
  const { gauges = [], picture = {} } = item;
  if (picture.kind === "values") return valueTable(parent, picture);
  if (!gauges.length) return;
  const figure = add(parent, "figure");
  const first = add(figure, "div");
  gauges.slice(0, most).forEach((own) => gauge(first, own));
  const even = (...keys) => keys.every((key) => picture[key].length && picture[key].length === picture[keys[0]].length);
  if (picture.kind === "law" && even("edges", "seen", "expected")) {
    histogram(add(figure, "div"), picture, !IN_THE_BODY.includes(item.requirement));
  } else if (picture.kind === "lags" && even("lags", "seen", "limit")) {
    lagPlot(add(figure, "div"), picture);
  }
}
