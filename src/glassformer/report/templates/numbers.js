// A term's numbers, against a reference and as ratios. report/numbers.py says how they are packed.
const settings = JSON.parse(document.getElementById("shapes").dataset.settings);

function unpack({ unit, data }) {
  const bytes = new DataView(Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0)).buffer);
  const read = (_, k) => unit * bytes.getFloat32(4 * k, true);
  return Float64Array.from({ length: bytes.byteLength / 4 }, read);
}

function fixed(value, decimals = settings.decimals) {
  if (Number.isNaN(value)) return "–";
  if (decimals === null) return value.toExponential(3);
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value.toLocaleString("en-US", digits).replace(/^-(?=[0.]+$)/, "");
}

// A spreadsheet would run text that starts like a formula, so that gets an apostrophe.
function csvText(text) {
  const isFormula = /^\s*[=+\-@]|^[\t\r]/.test(text) && !Number.isFinite(Number(text));
  const safe = isFormula ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

// A cell is one score of one entry. An entry is a knot or a level, or for a pair one of each side.
class Numbers {
  reference = null;
  isRatio = false;

  constructor(numbers, contrasts) {
    Object.assign(this, numbers, contrasts);
    this.tables = unpack(numbers.tables);
    this.exposure = numbers.exposure && unpack(numbers.exposure);
    this.reaches = contrasts.reaches && unpack(contrasts.reaches);
    this.nScores = this.shape.at(-1);
    this.nCells = this.rows.length * this.nScores;
    const ranked = new Set([...this.references, ...this.rows.keys()]);
    this.ranks = new Map([...ranked].map((entry, rank) => [entry, rank]));
  }

  entry(cell) {
    return Math.floor(cell / this.nScores);
  }

  // The effect and its band's limits, on the link scale.
  at(cell) {
    if (this.reference === null) {
      return [0, 1, 2].map((k) => this.tables[k * this.nCells + cell] ?? NaN);
    }
    const score = cell % this.nScores;
    const effect = this.tables[cell] - this.tables[this.reference * this.nScores + score];
    const [down, up] = this.reach(this.entry(cell), score);
    return [effect, effect - down, effect + up];
  }

  reach(entry, score) {
    if (!this.reaches) return [NaN, NaN];
    const [own, base] = [entry, this.reference].map((each) => this.ranks.get(each));
    if (own === base) return [0, 0];
    const [earlier, later] = own < base ? [own, base] : [base, own];
    const pair = earlier * this.rows.length - (earlier * (earlier + 3)) / 2 + later - 1;
    const start = (pair * this.nScores + score) * this.width;
    const found = [this.reaches[start], this.reaches[start + this.width - 1]];
    return own < base ? found.reverse() : found;
  }

  shown(effect) {
    return this.isRatio ? Math.exp(effect) : effect;
  }

  text(effect) {
    const value = this.shown(effect);
    if (!this.isRatio) return fixed(value);
    return value < 0.01 || value > 1e5 ? value.toPrecision(3) : fixed(value, 3);
  }

  // An entry's name on each side, where undefined means that it is not shown.
  labels(entry, names = this.names) {
    const width = this.shape[1];
    const places = names.length === 1 ? [entry] : [Math.floor(entry / width), entry % width];
    return places.map((place, side) => names[side][place]);
  }

  title(entry) {
    return this.labels(entry).join(" & ");
  }

  describe(cell) {
    const entry = this.entry(cell);
    const where = this.labels(entry).map((name, side) => `${this.features[side]} = ${name}`);
    if (this.nScores > 1) where.push(`class ${settings.classes[cell % this.nScores]}`);
    const [effect, lower, upper] = this.at(cell).map((value) => this.text(value));
    const rows = this.rows[entry];
    const band = lower === "–" ? "no band" : `band ${lower} to ${upper}`;
    const exposure = this.exposure ? `; exposure ${tickText(this.exposure[entry])}` : "";
    const count = `${fixed(rows, 0)} ${rows === 1 ? "row" : "rows"}${exposure}`;
    return [where.join(", "), `${this.isRatio ? "×" : ""}${effect}`, `(${band}; ${count})`];
  }

  csv() {
    const keys = this.keys ?? this.names;
    const hasClasses = this.nScores > 1;
    const base = this.reference === null ? [] : [this.labels(this.reference, keys).join(" & ")];
    const headings = [...this.features, ...(hasClasses ? ["class"] : [])];
    headings.push(this.isRatio ? "ratio" : "effect", "lower", "upper", "rows", ...(this.exposure ? ["exposure"] : []));
    const lines = [[...headings, ...base.map(() => "reference")].map(csvText)];
    for (let cell = 0; cell < this.nCells; cell++) {
      const names = this.labels(this.entry(cell), keys);
      if (names.includes(undefined)) continue;
      if (hasClasses) names.push(settings.classes[cell % this.nScores]);
      const values = this.at(cell).map((x) => (Number.isNaN(x) ? "" : +this.shown(x).toPrecision(7)));
      values.push(this.rows[this.entry(cell)]);
      if (this.exposure) values.push(+this.exposure[this.entry(cell)].toPrecision(7));
      lines.push([...names.map(csvText), ...values, ...base.map(csvText)]);
    }
    return lines.map((line) => `${line.join(",")}\r\n`).join("");
  }
}
