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

function momentsOf(item) {
  return item.documents.flatMap((document) => document.moment ?? []);
}

/** How many of the `moments` fall to each of so many `bars` over a span of time. */
function barCounts(moments, [from, to], bars) {
  const counts = Array(bars).fill(0);
  for (const moment of moments) counts[to > from ? Math.round(((moment - from) / (to - from)) * (bars - 1)) : bars >> 1]++;
  return counts;
}

/** A bar of full height stands for `most` of the `moments`. */
function timeline(moments, span, bars, most) {
  const label = moments.length
    ? `${counted(moments.length, "date")}, from ${extent(moments).map((moment) => dateText(moment, span[1] - span[0])).join(" to ")}`
    : "No dates";
  const chart = svg("svg", { class: "bars", viewBox: `0 0 ${bars} 100`, preserveAspectRatio: "none", role: "img", "aria-label": label });
  const bar = (count, at) => (count ? `M${at + 0.1} 100v${-Math.max(6, (100 * count) / most)}h.8V100z` : "");
  chart.append(svg("path", { d: barCounts(moments, span, bars).map(bar).join("") }));
  return chart;
}

/** What the height and the width of a bar stand for. */
function scaleText([from, to], bars, most, noun) {
  const [unit, length] = [["year", 365.25 * DAY], ["day", DAY], ["hour", DAY / 24], ["minute", DAY / 1440]].find(([, length]) => (to - from) / (bars - 1) >= length) ?? [];
  return `full height: ${counted(most, noun)}${unit ? ` in ${counted(Math.round((to - from) / (bars - 1) / length), unit)}` : ""}`;
}

/** A timeline with its scale above it and dates along its foot. `noun` is what the moments are the dates of. */
function timelineWithAxis(moments, noun) {
  const [bars, span] = [100, extent(moments)];
  const [from, to] = span;
  const most = Math.max(...barCounts(moments, span, bars));
  const steps = to > from ? [0, 0.25, 0.5, 0.75, 1] : [0];
  const ticks = steps.map((step) => make("span", {}, dateText(from + step * (to - from), to - from)));
  const scale = make("small", { className: "scale muted" }, scaleText(span, bars, most, noun));
  return [scale, timeline(moments, span, bars, most), make("p", { className: "axis muted" }, ...ticks)];
}
