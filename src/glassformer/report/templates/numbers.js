// A term's numbers, against a reference and as ratios. report/numbers.py says how they are packed.
const settings = JSON.parse(document.getElementById("shapes").dataset.settings);

const fixed = (value, decimals = settings.decimals) => withDecimals(value, decimals);
const Z_95 = 1.959963984540054;

// A spreadsheet would run text that starts like a formula, so that gets an apostrophe.
function csvText(text) {
  const isFormula = /^\s*[=+\-@]|^[\t\r]/.test(text) && !Number.isFinite(Number(text));
  const safe = isFormula ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

// A cell is one score of one entry. An entry is a knot or a level, or for a pair one of each side.
class Numbers {
  // Any has its `weights` on the entries, and a `title` and a `key` for the page and for a file.
  reference = null;
  isRatio = false;

  constructor(numbers, band) {
    Object.assign(this, numbers, { band });
    this.tables = unpack(numbers.tables);
    this.exposure = numbers.exposure && unpack(numbers.exposure);
    this.nScores = this.shape.at(-1);
    this.nCells = this.rows.length * this.nScores;
  }

  entry(cell) {
    return Math.floor(cell / this.nScores);
  }

  // The effect and its band's limits, on the link scale.
  at(cell) {
    if (this.reference === null) {
      return [0, 1, 2].map((k) => this.tables[k * this.nCells + cell] ?? NaN);
    }
    return this.atPoint([[this.entry(cell), 1]], cell % this.nScores);
  }

  // The same for a weighted sum of entries, by the rules of model/uncertainty.py.
  atPoint(point, score) {
    const merged = new Map();
    const against = this.reference?.weights.map(([entry, weight]) => [entry, -weight]) ?? [];
    for (const [entry, weight] of [...point, ...against]) merged.set(entry, (merged.get(entry) ?? 0) + weight);
    const weights = [...merged];
    const total = (table) => sum(weights.map(([entry, weight]) => weight * table[entry * this.nScores + score]));
    const effect = total(this.tables);
    if (!this.band) return [effect, NaN, NaN];
    this.arrays ??= Object.fromEntries(Object.entries(this.band.arrays).map(([name, x]) => [name, unpack(x)]));
    const { shift, stretch } = this.arrays;
    const middle = effect + (shift ? this.band.unit * total(shift) : 0);
    const stretched = (side) => weights.map(([entry, x]) => [entry, x * stretch[((x < 0) ^ side) * this.rows.length + entry]]);
    const [down, up] = [0, 1].map((side) => this.reach(stretch ? stretched(side) : weights, score));
    const room = this.band.isStretched ? up / Z_95 : Math.min(down / 4, up / 4, Math.abs(effect) / 2);
    return [effect, Math.min(middle - down, effect - room), Math.max(middle + up, effect + room)];
  }

  reach(weights, score) {
    const { factor, variance } = this.arrays;
    const width = factor.length / this.nCells;
    const along = new Float64Array(width);
    let own = 0;
    for (const [entry, weight] of weights) {
      const start = (score * this.rows.length + entry) * width;
      for (let k = 0; k < width; k++) along[k] += weight * factor[start + k];
      own += weight ** 2 * variance[entry * this.nScores + score];
    }
    return Z_95 * this.band.unit * Math.sqrt(Math.max(own, 0) + sum(along.map((x) => x * x)));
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

  spell(figures) {
    const [effect, lower, upper] = figures.map((value) => this.text(value));
    return [`${this.isRatio ? "×" : ""}${effect}`, lower === "–" ? "no band" : `band ${lower} to ${upper}`];
  }

  describe(cell) {
    const entry = this.entry(cell);
    const where = this.labels(entry).map((name, side) => `${this.features[side]} = ${name}`);
    if (this.nScores > 1) where.push(`class ${settings.classes[cell % this.nScores]}`);
    const [effect, band] = this.spell(this.at(cell));
    const rows = this.rows[entry];
    const exposure = this.exposure ? `; exposure ${tickText(this.exposure[entry])}` : "";
    const count = `${fixed(rows, 0)} ${rows === 1 ? "row" : "rows"}${this.areNearest ? " nearest" : ""}${exposure}`;
    return [where.join(", "), effect, `(${band}; ${count})`];
  }

  csv() {
    const keys = this.keys ?? this.names;
    const hasClasses = this.nScores > 1;
    const base = this.reference === null ? [] : [this.reference.key];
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
