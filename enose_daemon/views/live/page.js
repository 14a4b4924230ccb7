// Asks `enose ui` for every instrument's state, and shows it. All text is set as text.

import { drawTrend } from "./chart.js";

const POLL_MS = 400;
const PATIENCE_MS = 2500;
const STATES = {
  watching: "Watching",
  alarm: "Alarm",
  fault: "Fault",
  "no-reading": "No reading",
  silent: "Silent",
  connecting: "Connecting",
};

const byId = (id) => document.getElementById(id);

function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

function fill(element, texts) {
  for (const [selector, text] of Object.entries(texts)) setText(element.querySelector(selector), text);
}

// Keeps one child for each key, so that a button stays itself while it is being pressed.
function list(parent, template, items, show, keyOf = (_, place) => place) {
  const old = new Map([...parent.children].map((child) => [child.key, child]));
  const children = items.map((item, place) => {
    const key = keyOf(item, place);
    const child = old.get(key) ?? byId(template).content.firstElementChild.cloneNode(true);
    child.key = key;
    show(child, item, place);
    return child;
  });
  const same = children.length === old.size && children.every((c, i) => c === parent.children[i]);
  if (!same) parent.replaceChildren(...children);
}

function showChip(chip, instrument, place) {
  chip.href = `#instrument-${place}`;
  chip.dataset.state = instrument.state;
  setText(chip, `${instrument.name}: ${STATES[instrument.state]}`);
}

function showInstrument(section, instrument, place) {
  const { name, state, status, headline, alarms, analytes, channels, cautions, recent } = instrument;
  const part = (selector) => section.querySelector(selector);
  const inUse = channels.filter((channel) => !channel.fault).length;
  section.id = `instrument-${place}`;
  Object.assign(section.dataset, { state, status });
  fill(section, {
    ".name": name,
    ".state": STATES[state],
    ".headline": headline,
    ".in-use": channels.length ? `${inUse} of ${channels.length} in use` : "",
  });
  const showOwnAlarm = (row, alarm) => showAlarm(row, alarm, () => acknowledge(section, place, alarm));
  list(part(".alarms"), "alarm", alarms, showOwnAlarm, (alarm) => alarm.id);
  list(part(".analytes"), "analyte", analytes, showAnalyte);
  list(part(".channels"), "item", channels, showChannel);
  list(part(".cautions"), "item", cautions, setText);
  list(part(".recent"), "entry", recent, showEntry);
}

function showAlarm(row, alarm, onAcknowledge) {
  row.dataset.state = alarm.state;
  fill(row, {
    ".state": alarm.state,
    ".text": alarm.text,
    ".about": `${alarm.severity}, raised ${alarm.age} ago`,
  });
  const button = row.querySelector("button");
  button.hidden = !["active", "recovered"].includes(alarm.state);
  button.onclick = onAcknowledge;
}

function showAnalyte(card, analyte) {
  card.classList.toggle("found", analyte.found);
  card.classList.toggle("alarming", analyte.alarming);
  fill(card, {
    ".name": analyte.name,
    ".now": analyte.now,
    ".interval": analyte.interval && `90 %: ${analyte.interval}`,
    ".limits": analyte.limits_text ? `limit ${analyte.limits_text}` : "no limit",
    ".from": `${byId("span").selectedOptions[0].text} ago`,
  });
  drawTrend(card.querySelector(".chart"), analyte);
}

function showChannel(item, { name, fault }) {
  item.classList.toggle("masked", Boolean(fault));
  setText(item, fault ? `${name}: ${fault}` : name);
}

function showEntry(item, { time, text, urgent }) {
  const when = new Date(time * 1000);
  const today = when.toDateString() === new Date().toDateString();
  item.classList.toggle("urgent", urgent);
  fill(item, { time: today ? when.toLocaleTimeString() : when.toLocaleString(), span: text });
}

async function acknowledge(section, instrument, { id }) {
  let refusal;
  try {
    const reply = await fetch("ack", { method: "POST", body: JSON.stringify({ instrument, id }) });
    refusal = (await reply.json()).error;
  } catch {
    refusal = "enose ui does not answer";
  }
  fill(section, { ".refusal": refusal ? `Not acknowledged: ${refusal}` : "" });
}

async function refresh() {
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const instruments = await (await fetch(`state/${byId("span").value}`, { signal })).json();
  list(byId("overview"), "chip", instruments.length > 1 ? instruments : [], showChip);
  list(byId("instruments"), "instrument", instruments, showInstrument);
  const troubled = instruments.filter(({ state }) => state !== "watching");
  document.title = [...troubled.map(({ name, state }) => `${STATES[state]}: ${name}`), "enose"].join(" · ");
}

for (;;) {
  const lost = await refresh().then(() => false, () => true);
  byId("lost").hidden = !lost;
  byId("instruments").hidden = byId("overview").hidden = lost;
  if (lost) document.title = "Silent · enose";
  await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
