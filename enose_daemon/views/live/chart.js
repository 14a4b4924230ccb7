// One analyte's trend. A step with no reading is shaded, and never drawn as zero.

const HEIGHT = 100;

// Returns the highest amount, or null if there was no reading.
export function drawTrend(chart, { least, most, unread }, { limits, unit, high }) {
  const levels = limits.map((limit) => limit.above);
  const top = roundUp(1.25 * Math.max(...most, ...levels, (high ?? 1) / 10));
  const y = (amount) => (HEIGHT * (1 - amount / top)).toFixed(1);
  const paths = { unread: "", range: "", line: "" };

  for (const [start, end] of runs(unread)) paths.unread += `M${start},0H${end}V${HEIGHT}H${start}Z`;
  for (const [start, end] of runs(most.map((amount) => amount !== null))) {
    const steps = Array.from({ length: end - start }, (_, place) => start + place);
    const upper = `M${start},${y(most[start])}${steps.map((step) => `V${y(most[step])}h1`).join("")}`;
    paths.line += upper;
    paths.range += `${upper}${steps.reverse().map((step) => `V${y(least[step])}h-1`).join("")}Z`;
  }
  paths.limit = levels.map((level) => `M0,${y(level)}H${most.length}`).join("");

  for (const [name, path] of Object.entries(paths)) {
    chart.querySelector(`.${name}`).setAttribute("d", path);
  }
  chart.querySelector(".top").textContent = unit ? `${top} ${unit}` : "";
  return paths.line ? Math.max(...most) : null;
}

// The start and the end of each run of true.
function runs(flags) {
  const found = [];
  flags.forEach((flag, step) => {
    if (flag && !flags[step - 1]) found.push([step, step]);
    if (flag) found.at(-1)[1] = step + 1;
  });
  return found;
}

function roundUp(value) {
  const step = 10 ** Math.floor(Math.log10(value)) / 2;
  return Number((Math.ceil(value / step) * step).toPrecision(2));
}
