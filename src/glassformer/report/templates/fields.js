// A field in which the reader types or picks one column's value.
const MOST_OPTIONS = 200;
const UNSEEN = "(a new level)";
let nFields = 0;

class Unreadable extends Error {}

function readNumber(text) {
  const plain = text.replace(/^−/, "-");
  if (/^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(plain) && Number.isFinite(+plain)) return +plain;
  if (/^[-+]?[\d., ]+$/.test(plain)) throw new Unreadable("Use a point for decimals, and nothing between thousands.");
  throw new Unreadable("This is not a number.");
}

function readDate(text) {
  const [, day, time = "00:00", seconds = ":00"] = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)?)?$/.exec(text) ?? [];
  const moment = Date.parse(`${day}T${time}${seconds}Z`);
  if (Number.isNaN(moment) || !new Date(moment).toISOString().startsWith(day)) {
    throw new Unreadable("Write a real date as 2025-03-31, or 2025-03-31 14:30.");
  }
  return moment / 1000;
}

class Field {
  constructor(given, label = given.name, { start = given.start, isBrief = false } = {}) {
    Object.assign(this, given, { isBrief });
    const id = `field-${nFields++}`;
    this.input = this.levels?.length <= MOST_OPTIONS ? this.picker() : make("input", { type: "text", spellcheck: false });
    Object.assign(this.input, { id, autocomplete: "off" });
    this.text = start;
    this.message = make("small", { id: `${id}-message`, className: "message" });
    this.message.setAttribute("aria-live", "polite");
    this.input.setAttribute("aria-describedby", this.message.id);
    const unit = { duration: ", in days" }[this.kind] ?? (this.isPercent ? ", in %" : "");
    this.element = make("div", { className: "field" }, make("label", { htmlFor: id }, make("bdi", {}, label), unit), this.input, this.message);
    if (this.levels?.length > MOST_OPTIONS) this.input.addEventListener("focus", () => this.suggest(), { once: true });
  }

  picker() {
    const others = this.isRequired ? [] : [new Option("(missing)", ""), new Option(UNSEEN, -1)];
    return make("select", {}, ...this.levels.map((name, k) => new Option(name, k)), ...others);
  }

  suggest() {
    const list = make("datalist", { id: `${this.input.id}-levels` });
    for (const name of [...this.levels, UNSEEN]) list.append(new Option(name));
    this.element.append(list);
    this.input.setAttribute("list", list.id);
  }

  get text() {
    return this.input.value && this.input.selectedOptions ? this.input.selectedOptions[0].text : this.input.value.trim();
  }

  set text(text) {
    const options = this.input.options && [...this.input.options];
    this.input.value = options ? (options.find((option) => option.text === text)?.value ?? "") : text;
  }

  // Its value, which is NaN if it is missing; or null, with a message beside it.
  read() {
    try {
      const value = this.parse();
      this.say(this.remark(value), false);
      return value;
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      this.say(error.message, true);
      return null;
    }
  }

  say(words, isFault) {
    this.message.textContent = words;
    this.input.setAttribute("aria-invalid", isFault);
  }

  parse() {
    const { text, limits } = this;
    if (!text && this.isRequired) throw new Unreadable("This needs a value.");
    if (!text) return NaN;
    if (this.levels) return this.input.options ? +this.input.value : this.level(text);
    if (this.kind === "date") return readDate(text);
    const value = readNumber(this.isPercent ? text.replace(/\s*%$/, "") : text);
    if (limits && (value < limits[0] || value > limits[1]) && !this.codes?.includes(String(value))) {
      throw new Unreadable(limits[1] < Infinity ? `It must lie from ${limits.join(" to ")}.` : "It cannot be negative.");
    }
    return this.kind === "duration" ? value * DAY : value;
  }

  level(text) {
    if (text === UNSEEN) return -1;
    if (this.levels.includes(text)) return this.levels.indexOf(text);
    const alike = range(this.levels.length).filter((k) => this.levels[k].toLowerCase() === text.toLowerCase());
    if (alike.length === 1) return alike[0];
    throw new Unreadable(`The page lists no such level. Pick one, or ${UNSEEN}.`);
  }

  remark(value) {
    if (Number.isNaN(value)) return this.isBrief ? "" : `Missing${this.wasMissing ? "" : ", as no training row was"}.`;
    if (this.codes?.includes(this.text)) return "A special code.";
    if (this.span && !this.goesOn && (value < this.span[0] || value > this.span[1])) {
      return `Beyond the training rows (${this.ends.join(" to ")}), where its term is flat.`;
    }
    if (this.isBrief || !this.ends) return "";
    return this.ends.join(" to ") + (this.codes.length ? `; codes ${this.codes.join(", ")}` : "");
  }
}
