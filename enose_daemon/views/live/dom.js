// Updating the page in place. All text is set as text.

export const byId = (id) => document.getElementById(id);

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export function fill(element, texts) {
  for (const [selector, text] of Object.entries(texts)) setText(element.querySelector(selector), text);
}

// Unlike `disabled`, this lets a button keep the focus.
export function setUsable(button, usable) {
  button.ariaDisabled = String(!usable);
}

// Keeps one child for each key, and moves none needlessly, since a move costs it the focus.
export function list(parent, template, items, show, keyOf = (_, place) => place) {
  const keys = new Set(items.map(keyOf));
  const old = new Map([...parent.children].map((child) => [child.key, child]));
  for (const [key, child] of old) if (!keys.has(key)) child.remove();
  let next = parent.firstElementChild;
  items.forEach((item, place) => {
    const key = keyOf(item, place);
    const child = old.get(key) ?? byId(template).content.firstElementChild.cloneNode(true);
    child.key = key;
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
    show(child, item, place);
  });
}

// The time of day, with the date unless that is today's.
export function clockTime(seconds, timeStyle = "medium") {
  const when = new Date(seconds * 1000);
  const today = when.toDateString() === new Date().toDateString();
  return when.toLocaleString(undefined, { timeStyle, dateStyle: today ? undefined : "medium" });
}
