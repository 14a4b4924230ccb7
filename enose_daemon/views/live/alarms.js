// The bar that is always in view, its sound, and the list in which alarms are acknowledged.

import { byId, clockTime, fill, list, setText, setUsable } from "./dom.js";

const SEVERITIES = ["critical", "high", "warning"];
const STATES = {
  active: "Not acknowledged.",
  recovered: "Ended, not acknowledged.",
  acknowledged: "Acknowledged, still present.",
  shelved: "Shelved.",
  cleared: "Cleared.",
};
const BUTTONS = { acknowledged: "Acknowledged", shelved: "Shelved", cleared: "Cleared" };
const CLEARED_MS = 4000; // a cleared alarm keeps its place for this long
const SETTLE_MS = 1000; // a button that has just come to its place takes no press
const REFUSAL_MS = 30000;
const SAME_SPOT_PX = 40;
const TONES = { critical: [988, 5], high: [784, 3], warning: [587, 1], silent: [330, 2] };
const SOUND_EVERY_MS = 3000;

const rows = byId("alarms").querySelector("ul");
const isUnacknowledged = ({ state }) => state === "active" || state === "recovered";
const bySeverity = (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);
const capital = (word) => word[0].toUpperCase() + word.slice(1);

let shown = [];
let lastPress = null;

// With `lost`, the instruments are as `enose ui` last gave them.
export function showAlarms(instruments, lost) {
  const standing = instruments.flatMap(({ name, state, alarms }, instrument) =>
    alarms.map((alarm) => ({
      ...alarm,
      key: `${instrument} ${alarm.id}`,
      instrument,
      name,
      lost,
      unheard: lost || state === "silent",
    })),
  );
  const keys = new Set(standing.map(({ key }) => key));
  const cleared = shown
    .filter(({ key }) => !keys.has(key))
    .map((alarm) => ({ clearedAt: Date.now(), ...alarm, state: "cleared", text: alarm.cause }))
    .filter(({ clearedAt }) => Date.now() - clearedAt < CLEARED_MS);
  // The order ignores an alarm's state, so that acknowledging one moves none.
  shown = [...standing, ...cleared].sort((a, b) => bySeverity(a, b) || a.key.localeCompare(b.key));

  const hadFocus = rows.contains(document.activeElement);
  list(rows, "alarm", shown, showRow, ({ key }) => key);
  if (hadFocus && !rows.contains(document.activeElement)) {
    byId("alarms-heading").focus({ preventScroll: true });
  }
  const holdsFocus = byId("alarms").contains(document.activeElement);
  byId("alarms").hidden = !shown.length && !holdsFocus;
  annunciate(standing, instruments, lost);
}

function showRow(row, alarm, place) {
  const { name, state, severity, lost, unheard } = alarm;
  if (row.place !== place) Object.assign(row, { place, movedAt: Date.now() });
  row.alarm = alarm;
  Object.assign(row.dataset, { alarmState: state, severity });
  fill(row, {
    ".severity": capital(severity),
    ".text": `${name}: ${lost ? alarm.cause : alarm.text}`,
    ".state": unheard ? `As last heard: ${STATES[state].toLowerCase()}` : STATES[state],
    ".raised": `Raised at ${clockTime(alarm.raised_at)}${lost ? "" : `, ${alarm.age} ago`}.`,
    button: BUTTONS[state] ?? "Acknowledge",
  });
  if (row.refusedIn !== situation(alarm) || Date.now() - row.refusedAt > REFUSAL_MS) refuse(row, "");
  const button = row.querySelector("button");
  button.ariaLabel = `${button.textContent}: ${alarm.cause}, ${name}`;
  setUsable(button, isUnacknowledged(alarm) && Date.now() - row.movedAt > SETTLE_MS);
  button.onclick = (event) => press(row, event);
}

// A refusal is shown only while this stays as it was.
const situation = ({ state, lost, unheard }) => `${state} ${lost} ${unheard}`;

function refuse(row, text) {
  Object.assign(row, { refusedIn: situation(row.alarm), refusedAt: Date.now() });
  fill(row, { ".refusal": text });
}

async function press(row, event) {
  if (event.currentTarget.ariaDisabled === "true" || event.detail > 1) return;
  const { key, instrument, id } = row.alarm;
  const byPointer = event.detail === 1;
  const slidUnder = byPointer && lastPress && lastPress.key !== key && isAtLastPress(event);
  lastPress = byPointer ? { key, x: event.clientX, y: event.clientY } : null;
  if (slidUnder) return refuse(row, "This is another alarm. Press again to acknowledge it too.");
  refuse(row, "");
  let error;
  try {
    const body = JSON.stringify({ instrument, id, operator: byId("operator").value });
    const signal = AbortSignal.timeout(8000);
    ({ error } = await (await fetch("ack", { method: "POST", body, signal })).json());
  } catch {
    error = "enose ui does not answer";
  }
  if (error && isUnacknowledged(row.alarm)) refuse(row, `Not acknowledged: ${error}`);
}

function isAtLastPress({ clientX, clientY }) {
  return Math.hypot(clientX - lastPress.x, clientY - lastPress.y) < SAME_SPOT_PX;
}

addEventListener("pointermove", (event) => {
  if (lastPress && !isAtLastPress(event)) lastPress = null;
});

function annunciate(standing, instruments, lost) {
  const namesOf = (wanted) => instruments.filter(wanted).map(({ name }) => name).join(", ");
  const calling = standing
    .filter(isUnacknowledged)
    .sort((a, b) => b.present - a.present || bySeverity(a, b) || b.raised_at - a.raised_at);
  const [worst] = calling;
  const present = standing.filter((alarm) => alarm.present).sort(bySeverity);
  const unheard = lost ? "enose ui" : namesOf(({ state }) => state === "silent");
  const unread = lost ? "" : namesOf(({ state, status }) => status === "invalid" && state !== "silent");
  const strange = lost ? "" : namesOf(({ status }) => status === "unknown");

  const words = unheard ? [`No word from ${unheard}. The air is not known.`] : [];
  if (unread) words.push(`No reading in ${unread}.`);
  if (strange && !worst) words.push(`The gas in ${strange} is not identified.`);
  if (worst) {
    const more = calling.length > 1 ? `, and ${calling.length - 1} more` : "";
    const what = `${capital(worst.severity)} alarm${worst.present ? "" : " ended"}`;
    words[lost ? "push" : "unshift"](`${what} in ${worst.name}: ${worst.cause}${more}.`);
  } else if (present.length) {
    words.push(`Acknowledged or shelved, and still present: ${present.map((x) => x.cause).join("; ")}.`);
  }
  const bar = byId("annunciator");
  bar.dataset.severity = worst?.severity ?? (unheard ? "silent" : (present[0]?.severity ?? ""));
  bar.dataset.alarmState = worst?.state ?? (unheard ? "active" : present.length ? "acknowledged" : "");
  fill(bar, {
    ".words": words.join(" ") || "No alarm",
    ".amount": worst?.amount && !lost ? `Now ${worst.amount}` : "",
  });
  sound(worst?.severity, unheard);
}

let audio = null;
let soundedAt = 0;
let lastUnheard = "";
let soundWanted = localStorage.getItem("sound") === "on";

// An unacknowledged alarm sounds until it is acknowledged. Silence cannot be, so it sounds once.
function sound(severity, unheard) {
  if (soundWanted) audio ??= new AudioContext();
  const blocked = soundWanted && audio.state !== "running";
  byId("sound").ariaPressed = String(soundWanted && !blocked);
  setText(byId("sound"), blocked ? "Allow sound" : soundWanted ? "Sound on" : "Sound off");
  const tone = unheard && unheard !== lastUnheard ? "silent" : severity;
  lastUnheard = unheard;
  if (tone && soundWanted && !blocked && Date.now() - soundedAt > SOUND_EVERY_MS) play(tone);
}

function play(tone) {
  soundedAt = Date.now();
  const [frequency, beeps] = TONES[tone];
  for (let beep = 0; beep < beeps; beep++) {
    const oscillator = new OscillatorNode(audio, { type: "triangle", frequency });
    oscillator.connect(audio.destination);
    oscillator.start(audio.currentTime + 0.25 * beep);
    oscillator.stop(audio.currentTime + 0.25 * beep + 0.15);
  }
}

// A browser lets a page sound only after someone has touched it.
addEventListener("click", () => audio?.resume());

byId("sound").onclick = () => {
  soundWanted = byId("sound").ariaPressed !== "true";
  localStorage.setItem("sound", soundWanted ? "on" : "off");
  if (!soundWanted) return;
  audio ??= new AudioContext();
  play("warning");
};

byId("operator").value = localStorage.getItem("operator") ?? "";
byId("operator").oninput = ({ target }) => localStorage.setItem("operator", target.value);
