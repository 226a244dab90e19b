const stored = JSON.parse(document.getElementById("data").textContent);
// Okabe and Ito's colours, which colour-blind readers can tell apart.
const INK = "#1f2933", GREY = "#8a8f98", RED = "#d55e00", BLUE = "#0072b2", GREEN = "#009e73";
const PINK = "#cc79a7", SKY = "#56b4e9", AMBER = "#e69f00", LAND = "#dcdcd6";
const MOST_LABELS = 30;

/** Return the data with every array from Python's `packed` as a Float64Array. */
async function unpacked(item) {
  if (item === null || typeof item !== "object") return item;
  if (Array.isArray(item)) return Promise.all(item.map(unpacked));
  if (typeof item.packed !== "string") {
    const values = await unpacked(Object.values(item));
    return Object.fromEntries(Object.keys(item).map((key, k) => [key, values[k]]));
  }
  const text = atob(item.packed), deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Response(deflated).body.pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());
  const { width, per_unit } = item, count = planes.length / width;
  const bytes = new Uint8Array(planes.length);
  for (let k = 0; k < width; k++) {
    for (let i = 0; i < count; i++) bytes[i * width + k] = planes[k * count + i];
  }
  const values = new Float64Array(new (width === 4 ? Float32Array : Float64Array)(bytes.buffer));
  for (let i = 0, total = 0; i < count; i++) {
    if (!Number.isNaN(values[i])) values[i] = (total += values[i]) / per_unit;
  }
  return values;
}

/** Plotly reads tags and %{fields} in any text, and SVG bars control codes: users' words go through this. */
const plain = (text) => text.replace(/[&<>%]/g, (mark) => `&#${mark.charCodeAt(0)};`)
  .replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd");
const short = (text, most = 24) => plain([...text].length > most ? [...text].slice(0, most).join("") + "…" : text);
const indices = (count) => Array.from({ length: count }, (_, i) => i);

const axis = (title, more) => ({
  title: { text: title, standoff: 6, font: { size: 13 } }, automargin: true, zeroline: false, showline: true,
  linecolor: "#7b8794", gridcolor: "#eef1f4", ticks: "outside", exponentformat: "none", ...more,
});

const layoutOf = (more) => ({
  font: { family: "system-ui, sans-serif", size: 13, color: INK },
  margin: { l: 55, r: 12, t: 30, b: 45 },
  legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
  ...more,
});

/** Return how many times as long a degree of latitude is as one of longitude. */
const stretchOf = ([, , south, north]) => 1 / Math.max(Math.cos((south + north) * Math.PI / 360), 0.1);

function mapLayout(bounds, more) {
  const edge = { ticksuffix: "°", constrain: "domain", mirror: true, showgrid: false, nticks: 7 };
  return layoutOf({
    xaxis: axis("", { ...edge, range: bounds.slice(0, 2) }),
    yaxis: axis("", { ...edge, range: bounds.slice(2), scaleanchor: "x", scaleratio: stretchOf(bounds) }),
    showlegend: false, ...more,
  });
}

const raster = ({ lon, lat, z }, more) => ({
  type: "heatmap", x: lon, y: lat, zsmooth: "fast", hoverinfo: "skip",
  z: indices(lat.length).map((row) => z.subarray(row * lon.length, (row + 1) * lon.length)), ...more,
});

const landTraces = ({ land }) => land === null ? [] : [raster(land, {
  zmin: 0, zmax: 1, showscale: false, colorscale: [[0, "rgba(255,255,255,0)"], [1, LAND]],
})];

const trackTrace = (track, color, width, more) => ({
  x: track.lon, y: track.lat, mode: track.gridded ? "markers" : "lines", hoverinfo: "skip",
  line: { color, width }, marker: { color, size: 1.5 + width }, ...more,
});

/** Name the numbered tracks, each at its place in view that is farthest from the labels so far. */
function trackLabels({ tracks, bounds }, numbers, colourOf, [west, east, south, north] = bounds) {
  const placed = [], labels = [];
  for (const number of numbers) {
    const { lon, lat, name } = tracks[number];
    let best = null;
    for (let i = 0; i < lon.length; i += Math.ceil(lon.length / 400)) {
      const x = (lon[i] - west) / (east - west), y = (lat[i] - south) / (north - south);
      if (!(Math.min(x, 1 - x, y, 1 - y) >= 0)) continue;
      const apart = placed.map(([u, v]) => Math.hypot((x - u) / 3, y - v));
      const room = Math.min(0.03 + Math.min(x, 1 - x, y, 1 - y) / 2, ...apart);
      if (best === null || room > best.room) best = { room, x, y, i };
    }
    if (best === null) continue;
    placed.push([best.x, best.y]);
    labels.push({
      x: lon[best.i], y: lat[best.i], text: short(name), showarrow: false, name: String(number),
      xanchor: best.x < 0.1 ? "left" : best.x > 0.9 ? "right" : "center",
      yanchor: best.y < 0.05 ? "bottom" : best.y > 0.95 ? "top" : "middle",
      font: { size: 11, color: colourOf(number) }, bgcolor: "rgba(255,255,255,0.8)", borderpad: 0,
    });
    if (labels.length === MOST_LABELS) break;
  }
  return labels.reverse();
}

/** Thin rows that are in order of x to the lowest and highest y in each `step`, so spikes stay. */
function extremes(rows, x, y, step) {
  const kept = [];
  let bin = NaN, low, high;
  const close = () => {
    if (!Number.isNaN(bin)) kept.push(...(low === high ? [low] : low < high ? [low, high] : [high, low]));
  };
  for (let k = 0; k < rows.length; k++) {
    const i = rows[k];
    if (Number.isNaN(y[i])) continue;
    const here = step > 0 ? Math.floor(x[i] / step) : i;
    if (here !== bin) {
      close();
      [bin, low, high] = [here, i, i];
    } else if (y[i] < y[low]) low = i;
    else if (y[i] > y[high]) high = i;
  }
  close();
  return kept;
}
