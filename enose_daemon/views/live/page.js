// Asks `enose ui` for every instrument's state, trends and history, and shows them.

import { showAlarms } from "./alarms.js";
import { drawTrend } from "./chart.js";
import { byId, clockTime, fill, list, setText, setUsable } from "./dom.js";

const PATIENCE_MS = 3000;
const RETRY_MS = 500;
const HISTORY_PAGE = 50;
const STATES = {
  watching: "Watching",
  unacknowledged: "Alarm ended",
  alarm: "Alarm",
  fault: "Fault",
  "no-reading": "No reading",
  silent: "Silent",
  connecting: "Connecting",
};

let instruments = [];
let heardAt = Date.now();
// What all trends show. With no `end` they follow the present.
let view = { span: 300, end: null };
let trendsDueAt = 0;

async function get(path, query = {}) {
  const given = Object.entries(query).filter(([, value]) => value !== null);
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const reply = await fetch(`${path}?${new URLSearchParams(given)}`, { signal });
  if (!reply.ok) throw new Error(reply.statusText);
  return reply.json();
}

function showChip(chip, { name, state }, place) {
  chip.href = `#instrument-${place}`;
  chip.dataset.state = state;
  setText(chip, `${name}: ${STATES[state]}`);
}

function showInstrument(section, instrument, place) {
  const { name, state, status, headline, analytes, channels, cautions, upkeep } = instrument;
  const part = (selector) => section.querySelector(selector);
  if (!section.id) setUp(section, place);
  const inUse = `${channels.filter(({ fault }) => !fault).length} of ${channels.length} in use`;
  Object.assign(section.dataset, { state, status });
  fill(section, {
    ".name": name,
    ".state": STATES[state],
    ".headline": headline,
    ".in-use": state === "silent" ? `${inUse} when last heard` : inUse,
  });
  part(".history").ariaLabel = `History of ${name}`;
  list(part(".analytes"), "analyte", analytes, showAnalyte, (analyte) => analyte.name);
  list(part(".channels"), "item", channels, showChannel);
  list(part(".cautions"), "item", cautions, setText);
  list(part(".upkeep"), "item", upkeep, setText);
  if (section.revision !== instrument.revision) {
    section.revision = instrument.revision;
    showHistory(section);
  }
}

function setUp(section, place) {
  const part = (selector) => section.querySelector(selector);
  Object.assign(section, { id: `instrument-${place}`, place, count: HISTORY_PAGE });
  const pan = (share) => look(view.span, section.end + share * view.span);
  part(".span").onchange = ({ target }) => look(Number(target.value), view.end);
  part(".earlier").onclick = () => pan(-0.5);
  part(".later").onclick = () => view.end && pan(0.5);
  part(".present").onclick = () => look(view.span, null);
  part(".analytes").onclick = ({ target, clientX }) => {
    const box = target.closest(".chart")?.getBoundingClientRect();
    const span = Number(part(".span").selectedOptions[0].previousElementSibling?.value);
    if (box && span) look(span, section.end - ((box.right - clientX) / box.width) * view.span + span / 2);
  };
  part(".only-alerts").onchange = () => showHistory(section);
  part(".more").onclick = () => {
    section.count *= 2;
    showHistory(section);
  };
}

function showAnalyte(card, analyte) {
  card.analyte = analyte;
  card.classList.toggle("found", analyte.found);
  card.classList.toggle("alarming", analyte.alarming);
  fill(card, {
    ".name": analyte.name,
    ".now": analyte.now,
    ".detail": analyte.detail,
    ".limits": analyte.limits_text ? `limit ${analyte.limits_text}` : "no limit",
  });
  card.querySelector(".chart").ariaLabel ??= `Trend of ${analyte.name}`;
}

function showChannel(item, { name, fault }) {
  item.classList.toggle("masked", Boolean(fault));
  setText(item, fault ? `${name}: ${fault}` : name);
}

function look(span, end) {
  view = { span, end: end < Date.now() / 1000 - 1 ? end : null };
  showTrends();
}

async function showTrends() {
  const asked = view;
  trendsDueAt = Date.now() + Math.min(Math.max(asked.span, 1000), 10000);
  const windows = await get("trends", asked).catch(() => null);
  if (asked !== view) return;
  for (const section of byId("instruments").children) {
    const shown = windows?.[section.place];
    section.classList.toggle("no-trends", !shown);
    if (shown) showWindow(section, shown);
  }
}

function showWindow(section, { start, end, analytes }) {
  section.end = end;
  section.classList.toggle("past", Boolean(view.end));
  const select = section.querySelector(".span");
  if (select.value !== String(view.span)) select.value = view.span;
  for (const button of section.querySelectorAll(".later, .present")) setUsable(button, view.end);
  for (const card of section.querySelectorAll(".analyte")) {
    const { name, unit } = card.analyte;
    if (!Object.hasOwn(analytes, name)) continue;
    const highest = drawTrend(card.querySelector(".chart"), analytes[name], card.analyte);
    fill(card, {
      ".from": clockTime(start, "short"),
      ".highest": highest && unit ? `highest ${Number(highest.toPrecision(3))} ${unit}` : "",
      ".to": view.end ? clockTime(end, "short") : "now",
    });
  }
}

async function showHistory(section) {
  const only_alerts = section.querySelector(".only-alerts").checked;
  const asked = (section.asked = { instrument: section.place, count: section.count, only_alerts });
  const history = await get("history", asked).catch(() => null);
  if (!history) section.revision = null; // the next state asks again
  if (!history || asked !== section.asked) return;
  list(section.querySelector(".history"), "entry", history.entries, showEntry, ({ seq }) => seq);
  const more = section.querySelector(".more");
  setUsable(more, history.more);
  const end = history.trimmed ? "The journal's quota has dropped the rest" : "Nothing earlier";
  setText(more, history.more ? "Show earlier" : end);
}

function showEntry(item, { time, text, urgent }) {
  item.classList.toggle("urgent", urgent);
  fill(item, { time: clockTime(time), span: text });
}

function show() {
  const lost = Math.abs(Date.now() - heardAt) > PATIENCE_MS;
  byId("instruments").hidden = byId("overview").hidden = lost;
  showAlarms(instruments, lost);
  const troubled = instruments.filter(({ state }) => state !== "watching");
  const states = lost ? ["Silent"] : troubled.map(({ name, state }) => `${STATES[state]}: ${name}`);
  document.title = [...states, "enose"].join(" · ");
  if (lost) return;
  list(byId("overview"), "chip", instruments.length > 1 ? instruments : [], showChip);
  list(byId("instruments"), "instrument", instruments, showInstrument);
  if (Date.now() > trendsDueAt) showTrends();
}

// A phone that wakes must not show what it knew before it slept, even for a moment.
document.addEventListener("visibilitychange", () => instruments.length && show());

for (;;) {
  const askedAt = Date.now();
  try {
    instruments = await get("state");
    heardAt = askedAt;
    show();
  } catch {
    heardAt = 0;
    show();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}
