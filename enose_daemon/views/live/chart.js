// One analyte's trend. A bin of null had no reading: it is shaded, and never drawn as zero.

const HEIGHT = 100;

export function drawTrend(chart, { trend, limits, unit, high }) {
  const levels = limits.map((limit) => limit.above);
  const top = roundUp(1.25 * Math.max(...trend, ...levels, (high ?? 1) / 10));
  const y = (amount) => (HEIGHT * (1 - amount / top)).toFixed(1);
  const paths = { blind: "", area: "", line: "" };

  for (const { start, amounts } of stretches(trend)) {
    if (amounts[0] === null) {
      paths.blind += `M${start},0h${amounts.length}V${HEIGHT}H${start}Z`;
    } else {
      const points = amounts.map((amount, bin) => `L${start + bin + 0.5},${y(amount)}`).join("");
      const line = `M${start},${y(amounts[0])}${points}h0.5`;
      paths.line += line;
      paths.area += `${line}V${HEIGHT}H${start}Z`;
    }
  }
  paths.limit = levels.map((level) => `M0,${y(level)}H${trend.length}`).join("");

  for (const [name, path] of Object.entries(paths)) {
    chart.querySelector(`.${name}`).setAttribute("d", path);
  }
  chart.querySelector(".top").textContent = unit ? `${top} ${unit}` : "";
}

// Runs of bins that all have a reading, or all have none.
function stretches(trend) {
  const runs = [];
  trend.forEach((amount, bin) => {
    if (bin === 0 || (amount === null) !== (trend[bin - 1] === null)) {
      runs.push({ start: bin, amounts: [] });
    }
    runs.at(-1).amounts.push(amount);
  });
  return runs;
}

function roundUp(value) {
  const step = 10 ** Math.floor(Math.log10(value)) / 2;
  return Number((Math.ceil(value / step) * step).toPrecision(2));
}
