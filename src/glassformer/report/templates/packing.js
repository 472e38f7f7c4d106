// What every script shares. report/numbers.py says how numbers are packed.
function unpack({ unit, data }) {
  const bytes = new DataView(Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0)).buffer);
  const read = (_, k) => (unit ? unit * bytes.getFloat32(4 * k, true) : bytes.getFloat64(8 * k, true));
  return Float64Array.from({ length: bytes.byteLength / (unit ? 4 : 8) }, read);
}

function withDecimals(value, decimals) {
  if (!Number.isFinite(value)) return "–";
  if (decimals === null) return value.toExponential(3);
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value.toLocaleString("en-US", digits).replace(/^-(?=[0.]+$)/, "");
}

const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const range = (count) => Array.from({ length: count }, (_, k) => k);
const clip = (value, low, high) => Math.min(Math.max(value, low), high);

// Children that are text stay text.
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

// A reload keeps what the reader chose. It is held in this tab's history, and nowhere else.
const chosen = { ...history.state };
let saving;
function remember(changes = {}) {
  Object.assign(chosen, changes);
  clearTimeout(saving);
  try {
    history.replaceState(chosen, "");
  } catch {
    saving = setTimeout(remember, 1000); // browsers limit how often that may be done
  }
}
addEventListener("hashchange", () => remember());

// For browsers whose style sheets cannot open a table for print.
let closed = [];
addEventListener("beforeprint", () => {
  closed = [...document.querySelectorAll("details:not([open])")];
  for (const table of closed) table.open = true;
});
addEventListener("afterprint", () => closed.forEach((table) => (table.open = false)));

for (const part of document.querySelectorAll(".scripted")) part.hidden = false;
for (const part of document.querySelectorAll(".unscripted")) part.hidden = true;
