// Timelines: how many documents appeared when.

const DAY = 86400000;

function dateText(moment, span) {
  const written = new Date(moment).toISOString();
  return span > 3650 * DAY ? written.slice(0, 4) : span > 4 * DAY ? written.slice(0, 10) : written.slice(0, 16).replace("T", " ");
}

/** The first and the last of some moments. */
function extent(moments) {
  return moments.reduce(([first, last], moment) => [Math.min(first, moment), Math.max(last, moment)], [Infinity, -Infinity]);
}

function timeline(moments, [from, to], bars) {
  const counts = Array(bars).fill(0);
  for (const moment of moments) counts[to > from ? Math.round(((moment - from) / (to - from)) * (bars - 1)) : bars >> 1]++;
  const most = Math.max(...counts);
  const label = moments.length
    ? `${counted(moments.length, "date")}, from ${extent(moments).map((moment) => dateText(moment, to - from)).join(" to ")}`
    : "No dates";
  const chart = svg("svg", { class: "bars", viewBox: `0 0 ${bars} 100`, preserveAspectRatio: "none", role: "img", "aria-label": label });
  const bar = (count, at) => (count ? `M${at + 0.1} 100v${-Math.max(12, (100 * count) / most)}h.8V100z` : "");
  chart.append(svg("path", { d: counts.map(bar).join("") }));
  return chart;
}

/** A timeline with dates along its foot. */
function timelineWithAxis(moments) {
  const [from, to] = extent(moments);
  const steps = to > from ? [0, 0.25, 0.5, 0.75, 1] : [0];
  const ticks = steps.map((step) => make("span", {}, dateText(from + step * (to - from), to - from)));
  return [timeline(moments, [from, to], 100), make("p", { className: "axis muted" }, ...ticks)];
}
