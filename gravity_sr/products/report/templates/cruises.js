const { chart, crossovers } = await unpacked({ chart: stored.chart, crossovers: stored.crossovers });
const { names, states } = stored;
const [map, profile] = ["map", "profile"].map((id) => document.getElementById(id));
const rowsOfTable = [...document.querySelectorAll("#ranking tbody tr")];
const MOST_CROSSOVERS = 300;
/** How each state but "used" is marked: its symbol and colour. */
const MARKS = [null, ["y-down-open", PINK], ["circle", "#b8b8b8"], ["circle", SKY], ["x-thin-open", "#a50f15"], ["x-thin-open", "#e31a1c"], ["circle-open", GREEN]];
const CONFIG = { responsive: true, displaylogo: false, showTips: false, modeBarButtons: [["zoom2d", "pan2d", "zoomIn2d", "zoomOut2d", "toImage"]] };

/** The chosen cruise: its columns, its `number`, and `x`, which is km or, for a grid, a count. */
let cruise = null, wanted = null, span = null, view = chart.bounds;

const say = (id, text) => { document.getElementById(id).textContent = text; };
const timeText = (ms) => new Date(ms).toISOString().replace(/(\.000)?Z/, "");
const within = ([west, east, south, north], { lon, lat }, i) => lon[i] >= west && lon[i] <= east && lat[i] >= south && lat[i] <= north;
const signed = (value) => (value < 0 ? "" : "+") + value.toFixed(1);
const colourOf = (number) => number === cruise.number ? BLUE : rowsOfTable[number].classList.contains("worrying") ? RED : GREY;

/** Return the first index at which increasing values reach x, or with `past`, exceed it. */
function search(values, x, past = false) {
  let low = 0, high = values.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (past ? values[middle] <= x : values[middle] < x) low = middle + 1;
    else high = middle;
  }
  return low;
}

const inSpan = () => [search(cruise.x, span[0]), search(cruise.x, span[1], true)];

function crossoverText(i) {
  const pass = (side) => `${short(names[crossovers[side][i]])} at km ${crossovers[`km_${side}`][i].toFixed(3)}`;
  return `${pass("a")}<br>minus ${pass("b")}<br>${signed(crossovers.difference[i])} mGal`;
}

function readingText(i) {
  const { km, time, lon, lat, ship, satellite, depth, state, gridded } = cruise;
  const when = [gridded ? "" : `km ${km[i].toFixed(3)}`, time && !Number.isNaN(time[i]) ? `${timeText(time[i])} UTC` : ""];
  return [
    `<b>${when.filter(Boolean).join(" · ") || "grid node"}</b>`,
    `lon ${((lon[i] + 540) % 360 - 180).toFixed(5)}, lat ${lat[i].toFixed(5)}` + (depth?.[i] ? `, depth ${depth[i]} m` : ""),
    `levelled ${ship[i].toFixed(1)}, satellite ${Number.isNaN(satellite[i]) ? "none" : satellite[i].toFixed(1)} mGal`,
    states[state[i]],
  ].join("<br>");
}

function drawMap() {
  const size = (i) => Math.abs(crossovers.difference[i]), order = indices(chart.tracks.length);
  const shown = indices(crossovers.lon.length).filter((i) => within(view, crossovers, i))
    .sort((i, j) => size(i) - size(j)).slice(-MOST_CROSSOVERS);
  const tracks = order.map((k) => trackTrace(chart.tracks[k], colourOf(k), colourOf(k) === GREY ? 1 : 1.6, {
    meta: k, hoverinfo: "text", hovertext: short(names[k]),
  })).reverse();
  const [first, end] = inSpan(), zoomed = end - first < cruise.x.length && !cruise.gridded;
  const rows = zoomed ? indices(Math.min(end - first, 500)).map((k, _, all) => first + Math.floor(k * (end - first) / all.length)) : [];
  const annotations = trackLabels(chart, new Set([cruise.number, ...order]), (k) => colourOf(k) === GREY ? INK : colourOf(k), view);
  const layout = mapLayout(chart.bounds, {
    annotations: annotations.map((label) => ({ ...label, captureevents: true })),
    margin: { l: 45, r: 10, t: 24, b: 30 }, hovermode: "closest", uirevision: "kept",
  });
  const cmax = Math.max(5, Math.ceil(size(shown[Math.floor(0.97 * shown.length)]) || 0));
  return Plotly.react(map, [...base, ...tracks, {
    x: rows.map((i) => cruise.lon[i]), y: rows.map((i) => cruise.lat[i]), mode: "markers", hoverinfo: "skip", marker: { color: SKY, size: 8 },
  }, trackTrace(chart.tracks[cruise.number], BLUE, 2.6), {
    x: shown.map((i) => crossovers.lon[i]), y: shown.map((i) => crossovers.lat[i]), mode: "markers",
    hoverinfo: "text", hovertext: shown.map(crossoverText), customdata: shown,
    marker: {
      color: shown.map(size), cmin: 0, cmax, size: shown.map((i) => 3.5 + 6 * Math.min(size(i) / cmax, 1)), opacity: 1,
      colorscale: [[0, "#fff7f3"], [0.4, "#f768a1"], [1, "#49006a"]], line: { color: INK, width: 0.4 },
      colorbar: { title: { text: "crossover error, mGal", side: "right" }, thickness: 10, outlinewidth: 0, len: 0.8 },
    },
  }], layout, CONFIG);
}

function drawProfile() {
  const { x, gridded } = cruise, [first, end] = inSpan();
  const pixels = Math.max(profile.clientWidth, 300), step = end - first > pixels ? (span[1] - span[0]) / pixels : 0;
  const visible = cruise.rows.subarray(first, end);
  const trace = (y, rows, yaxis, more) => {
    const kept = extremes(rows, x, y, step), gap = Math.max(stored.gap_km, 2 * step);
    const points = kept.flatMap((i, k) => k && x[i] - x[kept[k - 1]] > gap ? [null, i] : [i]);
    const at = (value) => points.map((i) => i === null ? null : value(i));
    return {
      x: at((i) => x[i]), y: at((i) => y[i]), yaxis, hovertext: at(readingText), hoverinfo: "text",
      legendgroup: more.name, mode: gridded ? "markers" : "lines", ...more,
    };
  };
  const pen = (color, width) => ({ line: { color, width, simplify: false }, marker: { color, size: step ? 2 : 4 } });
  const ship = { name: "ship", ...pen(INK, 0.8), mode: gridded ? "markers" : "lines+markers" };
  const traces = [
    trace(cruise.satellite, visible, "y", { name: "satellite", ...pen(SKY, 2.2) }),
    trace(cruise.ship, visible, "y", ship),
    trace(cruise.misfit, visible, "y2", { ...ship, showlegend: false }),
    trace(cruise.level, visible, "y2", { name: "offset and drift removed", ...pen(AMBER, 2.2) }),
  ];
  for (const [code, mark] of MARKS.entries()) {
    const rows = cruise.marked[code].filter((i) => i >= first && i < end);
    if (!rows.length) continue;
    const look = { name: states[code], mode: "markers", marker: { symbol: mark[0], color: mark[1], size: 6, line: { width: mark[0] === "circle" ? 0 : 1.3 } } };
    traces.push(trace(cruise.ship, rows, "y", look), trace(cruise.misfit, rows, "y2", { ...look, showlegend: false }));
  }
  const { passes } = cruise, km = passes.map((pass) => pass.km);
  const met = extremes(indices(km.length).filter((k) => km[k] >= span[0] && km[k] <= span[1]), km, passes.map((pass) => pass.y), step).map((k) => passes[k]);
  traces.push({
    name: "other pass at a crossover", x: met.map((pass) => pass.km), y: met.map((pass) => pass.y), yaxis: "y2", mode: "markers",
    hoverinfo: "text", hovertext: met.map((pass) => crossoverText(pass.row)), marker: { symbol: "diamond", color: PINK, size: 7, line: { color: INK, width: 0.5 } },
  });
  if (cruise.depth) traces.push(trace(cruise.depth, visible, "y3", { name: "depth", ...pen("#8c6d31", 1.2), showlegend: false }));
  const floor = cruise.depth ? 0.2 : 0, middle = (1 + floor) / 2;
  const panel = (title, domain, more) => axis(title, { domain, fixedrange: true, automargin: false, ...more });
  return Plotly.react(profile, traces, layoutOf({
    xaxis: axis(gridded ? "reading, in the file's order" : "distance sailed, km", {
      range: [...span], anchor: cruise.depth ? "y3" : "y2", separatethousands: false,
      showspikes: true, spikemode: "across", spikethickness: 1, spikedash: "dot", spikecolor: GREY,
    }),
    yaxis: panel("levelled<br>anomaly, mGal", [middle + 0.02, 1]),
    yaxis2: panel("ship − satellite before<br>levelling, mGal", [floor, middle - 0.02], { zeroline: true, zerolinecolor: SKY }),
    ...(cruise.depth && { yaxis3: panel("depth, m", [0, floor - 0.04], { autorange: "reversed", nticks: 4 }) }),
    shapes: cruise.visits.map(([x0, x1]) => ({ type: "rect", x0, x1, yref: "paper", y0: 0, y1: 1, layer: "below", fillcolor: "#fdf6dd", line: { width: 0 } })),
    margin: { l: 80, r: 12, t: 30, b: 45 }, hovermode: "closest", hoverdistance: -1,
    hoverlabel: { bgcolor: "#fff", align: "left" }, legend: { ...layoutOf().legend, uirevision: "kept" },
  }), { ...CONFIG, doubleClick: false });
}

/** Write the rule that excludes exactly the readings in view. */
function writeRule() {
  const { km, time, gridded, number } = cruise, [first, end] = inSpan(), count = end - first;
  const rule = (limit, pair) => `${JSON.stringify(names[number])}: {exclude: [{${limit}: [${pair.join(", ")}]}]}`;
  let lines = [`${JSON.stringify(names[number])}: {exclude: true}`];
  let text = gridded ? "A grid has no km: cut a part with box: [W, E, S, N]. To exclude all of it:" : "Drag across the profile to zoom, and double-click to go back. To exclude the whole cruise:";
  if (!count) [text, lines] = ["No reading is in view.", []];
  else if (count < km.length && !gridded) {
    text = `To exclude the ${count.toLocaleString("en")} reading${count > 1 ? "s" : ""} in view, add to the recipe:`;
    lines = [rule("km", [km[first], Math.max(km[end - 1], km[first] + 0.0005)].map((value) => +value.toFixed(4)))];
    const [start, stop] = [time?.[first], time?.[end - 1]];
    if (start < stop && time.every((t, i) => (t >= start && t <= stop) === (i >= first && i < end))) {
      lines.push(`# or ${rule("time", [start, stop].map(timeText))}`);
    }
  }
  say("selection", text);
  say("rule", lines.length ? ["cruises:", ...lines].join("\n  ") : "");
}

/** Show the profile from one x to another, or whole. */
async function zoom(from = cruise.x[0], to = cruise.x.at(-1), margin = 0.01) {
  const extra = margin && (margin * (to - from) || 1);
  span = [from - extra, to + extra];
  writeRule();
  await drawProfile();
  await new Promise((resume) => setTimeout(resume, 30)); // The profile shows while the map is drawn.
  await drawMap();
  document.body.dataset.drawn = "all";
}

/** Return the pieces of the cruise that lie in the region, as ranges of x. */
function visitsOf({ x, ...columns }) {
  const visits = [], near = (x.at(-1) - x[0]) / 200;
  for (let i = 0, was = false; i < x.length; i++) {
    const is = within(chart.bounds, columns, i);
    if (is && visits.length && (was || x[i] - visits.at(-1)[1] < near)) visits.at(-1)[1] = x[i];
    else if (is) visits.push([x[i], x[i]]);
    was = is;
  }
  return visits;
}

/** Return the cruise's crossovers in order, each with the other pass's place in the lower panel. */
function passesOf({ number, km, misfit }) {
  const passes = [];
  for (const [side, sign] of [["a", 1], ["b", -1]]) {
    crossovers[side].forEach((owner, row) => {
      if (owner !== number) return;
      const at = crossovers[`km_${side}`][row], after = Math.min(Math.max(search(km, at), 1), km.length - 1);
      const share = (at - km[after - 1]) / (km[after] - km[after - 1] || 1);
      const own = misfit[after - 1] + share * (misfit[after] - misfit[after - 1]);
      passes.push({ row, km: at, y: own - sign * crossovers.difference[row] });
    });
  }
  return passes.sort((one, other) => one.km - other.km);
}

async function choose(number, aroundKm) {
  delete document.body.dataset.drawn;
  wanted = number;
  const columns = await unpacked(stored.profiles[number]), { gridded } = chart.tracks[number];
  if (wanted !== number) return;
  const misfit = columns.ship.map((value, i) => value + columns.level[i] - columns.satellite[i]);
  cruise = { ...columns, number, gridded, misfit, x: gridded ? columns.km.map((_, i) => i + 1) : columns.km };
  cruise.rows = new Int32Array(misfit.length).map((_, i) => i);
  cruise.marked = MARKS.map(() => []);
  columns.state.forEach((code, i) => code && cruise.marked[code].push(i));
  cruise.passes = passesOf(cruise);
  cruise.visits = stored.has_region ? visitsOf(cruise) : [];
  rowsOfTable.forEach((row, k) => row.setAttribute("aria-selected", k === number));
  say("name", names[number]);
  say("about", rowsOfTable[number].dataset.about);
  await (aroundKm === undefined ? zoom() : zoom(aroundKm - 40, aroundKm + 40));
}

const base = landTraces(chart);
if (rowsOfTable.length) {
  await choose(0);
  for (const [number, row] of rowsOfTable.entries()) {
    row.onclick = () => choose(number);
    row.onkeydown = (event) => event.key === "Enter" && choose(number);
  }
  document.getElementById("whole").onclick = () => zoom();
  document.getElementById("inside")?.addEventListener("click", () => zoom(cruise.visits[0]?.[0], cruise.visits.at(-1)?.[1]));
  profile.on("plotly_doubleclick", () => zoom());
  profile.on("plotly_relayout", (change) => "xaxis.range[0]" in change && zoom(...profile.layout.xaxis.range, 0));
  map.on("plotly_relayout", () => {
    view = [...map.layout.xaxis.range, ...map.layout.yaxis.range];
    drawMap();
  });
  map.on("plotly_clickannotation", ({ annotation }) => choose(Number(annotation.name)));
  map.on("plotly_click", ({ points: [point] }) => {
    const row = point.customdata;
    if (row === undefined) return choose(point.data.meta);
    const side = crossovers.a[row] <= crossovers.b[row] ? "a" : "b";
    return choose(crossovers[side][row], crossovers[`km_${side}`][row]);
  });
}
document.body.dataset.drawn = "all";
