// Each chart becomes an SVG picture, which fits any window, prints, and can be saved.
const data = await unpacked(stored);
const COLOURS = { satellite: GREY, relief: SKY, sdrl: GREEN, gravity: RED };
const MOST_PATCHES = 1500;

async function draw(id, figure, [width, height] = [540, 330]) {
  const image = document.getElementById(id);
  if (image === null) return;
  const [traces, layout] = figure();
  image.src = await Plotly.toImage({ data: traces, layout }, { format: "svg", width, height });
  await image.decode();
}

const chartOf = (x, y, more) => layoutOf({ xaxis: axis(...[x].flat()), yaxis: axis(...[y].flat()), showlegend: true, ...more });
const heading = (text) => ({ text, x: 0.01, y: 0.985, yanchor: "top", font: { size: 15 } });
const estimates = (trace) => Object.entries(data.names).map(([key, name]) => ({
  name, mode: "lines", marker: { color: COLOURS[key], size: 6 }, ...trace(key),
  line: { color: COLOURS[key], width: key === "satellite" || key === "gravity" ? 2.2 : 1.3 },
}));

const { chart } = data, [west, east, south, north] = chart.bounds;
const aspect = (north - south) * stretchOf(chart.bounds) / (east - west);
const mapSize = [540, Math.round(Math.min(Math.max(410 * aspect, 130), 600)) + 75];

await draw("tracks", () => {
  const worrying = (number) => data.worrying.includes(chart.tracks[number].name);
  const tracks = chart.tracks.map((track, k) => worrying(k) ? trackTrace(track, RED, 1.8) : trackTrace(track, GREY, 1));
  const annotations = trackLabels(chart, indices(tracks.length), (k) => worrying(k) ? RED : INK);
  return [[...landTraces(chart), ...tracks.reverse()], mapLayout(chart.bounds, { annotations, margin: { l: 45, r: 15, t: 12, b: 30 } })];
}, mapSize);

for (const [name, field] of Object.entries(data.maps)) {
  const scale = name === "uncertainty"
    ? { zmin: 0, colorscale: [[0, "#ffffe5"], [0.35, "#fec44f"], [0.7, "#cc4c02"], [1, "#4d1c05"]] }
    : { zmin: -field.limit, colorscale: [[0, "#053061"], [0.25, "#4393c3"], [0.5, "#fff"], [0.75, "#d6604d"], [1, "#67001f"]] };
  const colorbar = { title: { text: "mGal", side: "right" }, thickness: 11, outlinewidth: 0, len: 0.85 };
  const title = heading(name === "uncertainty" ? "Uncertainty, 1σ" : `Added by the ${name}`);
  await draw(`map-${name}`, () => [
    [raster(field, { ...scale, zmax: field.limit, colorbar })],
    mapLayout(chart.bounds, { title, plot_bgcolor: LAND }),
  ], mapSize);
}

await draw("histogram", () => [
  estimates((key) => ({ x: data.histogram.centres, y: data.histogram.shares[key] })),
  chartOf("estimate − ship, mGal", ["share of readings, %", { rangemode: "tozero" }]),
]);

for (const [number, profile] of data.profiles.entries()) {
  const km = profile.along_km, step = (km.at(-1) - km[0]) / 600;
  const thinned = (y) => {
    const rows = extremes(indices(km.length), km, y, step);
    return { x: rows.map((i) => km[i]), y: rows.map((i) => y[i]) };
  };
  await draw(`profile-${number}`, () => [
    [...estimates((key) => thinned(profile[key])),
      { ...thinned(profile.observed), name: "Ship", mode: "markers", marker: { color: INK, size: 3.5 } }],
    chartOf("distance sailed, km", "minus satellite, mGal", {
      title: heading(short(profile.title, 65)), legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom" },
    }),
  ], [1100, 270]);
}

await draw("distance", () => [
  [...estimates((key) => ({ x: data.distances, y: data.by_distance.map((row) => row.methods[key].rms), mode: "lines+markers" })), {
    x: data.distances, y: data.by_distance.map((row) => row.calibration?.uncertainty_rms),
    name: "Stated uncertainty", mode: "lines", line: { color: INK, width: 1.3, dash: "dash" },
  }],
  chartOf(["nearest reading used, km", { type: "category" }], ["RMS error, mGal", { rangemode: "tozero" }]),
], [720, 320]);

await draw("coherence", () => [
  estimates((key) => {
    const { coherence = [], significance } = data.coherence.methods[key] ?? {};
    const size = coherence.map((value, k) => value > significance[k] ? 6 : 0);
    return { x: data.coherence.wavelength_km, y: coherence, mode: "lines+markers", marker: { color: COLOURS[key], size, opacity: 1, line: { width: 0 } } };
  }),
  chartOf(["wavelength, km", { type: "log", tickvals: [2, 3, 5, 7, 10, 14, 20, 30, 50, 100] }], ["squared coherence", { range: [0, 1.02] }], {
    shapes: [{ type: "line", xref: "paper", x0: 0, x1: 1, y0: 0.5, y1: 0.5, line: { color: INK, width: 1, dash: "dot" } }],
  }),
]);

/** Return one column of the training log, with its phases end to end. */
function curve(key, more) {
  const x = [], y = [];
  let phase, start = 0, end = 0;
  for (const row of data.model.history) {
    if (row.phase !== phase) {
      [phase, start] = [row.phase, end];
      x.push(null);
      y.push(null);
    }
    end = start + row.step;
    if (row[key] != null) {
      x.push(end);
      y.push(row[key]);
    }
  }
  return { x, y, name: plain(key), mode: "lines+markers", marker: { size: 4 }, line: { width: 1.3 }, ...more };
}

await draw("loss", () => {
  const others = ["phase", "step", "loss", "validation_rms", "alpha", "learning_rate", "seconds"];
  const terms = [...new Set(data.model.history.flatMap(Object.keys))].filter((key) => !others.includes(key));
  const traces = [curve("loss", { line: { color: INK, width: 2.2 } }), ...terms.map((key) => curve(key))];
  return [traces, chartOf("step", "training loss and its terms", { colorway: [INK, BLUE, GREEN, AMBER, PINK, SKY] })];
});

await draw("validation", () => {
  const network = curve("validation_rms", { name: "Prior", line: { color: GREEN } }), rms = data.model.validation?.satellite_rms;
  const satellite = { x: [0, network.x.at(-1)], y: [rms, rms], name: "Satellite", mode: "lines", line: { color: GREY } };
  return [[satellite, network], chartOf("step", "validation error, mGal RMS")];
});

await draw("curation", () => {
  const { ssim, rmse, kept, ssim_range: [x0, x1], rmse_max } = data.model.curation;
  const shown = indices(kept.length).filter((i) => i % Math.ceil(kept.length / MOST_PATCHES) === 0);
  const traces = [["kept", true, GREEN], ["dropped", false, RED]].map(([name, wanted, color]) => {
    const rows = shown.filter((i) => kept[i] === wanted);
    return { name, x: rows.map((i) => ssim[i]), y: rows.map((i) => rmse[i]), mode: "markers", marker: { color, size: 4, opacity: 0.6 } };
  });
  const shapes = [{ type: "rect", x0, x1, y0: 0, y1: rmse_max, line: { color: INK, width: 1, dash: "dash" } }];
  return [traces, chartOf("SSIM of satellite and ships", "RMSE, scaled to [0, 1]", { shapes })];
});

document.body.dataset.drawn = "all";
