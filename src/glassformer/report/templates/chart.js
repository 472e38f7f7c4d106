// Drawing a chart again, by the rules of report/charts.py, and reading values off it.
function roundValues(low, high) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = power * [1, 2, 5, 10, 20].find((k) => (high - low) / (k * power) <= 5.5);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step);
}

// The logarithms of round ratios, from the logarithms of the least and the greatest.
function roundRatios(low, high) {
  if (high - low < Math.log(3)) return roundValues(Math.exp(low), Math.exp(high)).map(Math.log);
  const powers = roundValues(low / Math.LN10, high / Math.LN10).filter(Number.isInteger);
  if (powers.length > 3) return powers.map((power) => power * Math.LN10);
  const choices = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3], [1]].map((factors) =>
    [-6, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5]
      .flatMap((power) => factors.map((factor) => Math.log(factor * 10 ** power)))
      .filter((tick) => low <= tick && tick <= high),
  );
  return choices.find((ticks) => ticks.length <= 6) ?? [0];
}

function tickText(value) {
  const rounded = +value.toPrecision(4);
  const isPlain = rounded === 0 || (Math.abs(rounded) >= 1e-12 && Math.abs(rounded) < 1e12);
  return isPlain ? (rounded + 0).toLocaleString("en-US", { maximumFractionDigits: 16 }) : rounded.toExponential();
}

const through = (corners) => (corners.length ? `M${corners.join(" ")}` : "");

class Chart {
  // Which slot along the ruler is chosen, and which series or slot on the other side.
  chosen = [0, 0];

  constructor(panel, places, numbers) {
    Object.assign(this, places, { panel, numbers, plot: panel.querySelector(".plot") });
    this.isDown = panel.querySelector(".chart").matches(".down");
  }

  get cell() {
    return this.along.cells[this.chosen[0]] + this.other.cells[this.chosen[1]];
  }

  trace(selector, path, within = this.panel) {
    within.querySelector(selector).setAttribute("d", path);
  }

  // Where a pointer is in the square, whichever way up the chart is drawn.
  position({ clientX, clientY }) {
    const toSquare = this.plot.querySelector("g").getScreenCTM().inverse();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toSquare);
    return [x, y];
  }

  slot({ borders, cells }, place) {
    return Math.min(Math.max(borders.findLastIndex((border) => border <= place), 0), cells.length - 1);
  }

  // Whether the key was one that moves the choice.
  press(key) {
    const arrows = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
    const jumps = { Home: -Infinity, End: Infinity, PageUp: -10, PageDown: 10 };
    const move = key in arrows ? this.turn(arrows[key]) : key in jumps && [jumps[key], 0];
    if (!move) return false;
    this.chosen = [this.along, this.other].map(({ cells }, k) =>
      Math.min(Math.max(this.chosen[k] + move[k], 0), cells.length - 1),
    );
    return true;
  }
}

class CurveChart extends Chart {
  fit() {
    const cells = this.marks.flatMap((series) => series.flatMap(([, cells]) => cells));
    const shown = cells.flatMap((cell) => this.numbers.at(cell)).filter(Number.isFinite);
    this.low = shown.reduce((a, b) => Math.min(a, b), -this.least);
    this.high = shown.reduce((a, b) => Math.max(a, b), this.least);
  }

  height(effect) {
    const { lowest, highest } = settings;
    return Math.round(lowest + ((highest - lowest) * (effect - this.low)) / (this.high - this.low));
  }

  draw() {
    this.fit();
    this.panel.querySelectorAll(".series").forEach((series, k) => this.drawSeries(series, k));
    const ticks = (this.numbers.isRatio ? roundRatios : roundValues)(this.low, this.high);
    const rule = (tick) => `M0 ${this.height(tick)}H${settings.side}`;
    this.trace(".rules", ticks.map(rule).join(""));
    this.trace(".zero", rule(0));
    this.panel.querySelector(".values").replaceChildren(...ticks.map((tick) => this.label(tick)));
  }

  drawSeries(series, k) {
    const [corners, dots] = this.marks[k].map(([places, cells]) =>
      [0, 1, 2].map((part) => cells.map((cell, j) => `${places[j]} ${this.height(this.numbers.at(cell)[part])}`)),
    );
    const hasBand = !Number.isNaN(this.numbers.at(0)[1]);
    this.trace(".line", through(corners[0]), series);
    this.trace(".dots", dots[0].map((dot) => `M${dot}h0`).join(""), series);
    this.trace(".band", hasBand ? through([...corners[1], ...corners[2].reverse()]) : "", series);
    this.trace(".bars", hasBand ? dots[1].map((end, j) => through([end, dots[2][j]])).join("") : "", series);
  }

  label(tick) {
    const label = document.createElement("span");
    label.textContent = tickText(this.numbers.shown(tick));
    label.style.setProperty("--at", `${(100 * this.height(tick)) / settings.side}%`);
    return label;
  }

  turn([right, down]) {
    if (this.other.cells.length === 1) return [right + down, 0];
    return this.isDown ? [down, right] : [right, down];
  }

  point(event) {
    if (this.low === undefined) this.fit();
    const [place, height] = this.position(event);
    const slot = this.slot(this.along, place);
    const heights = this.other.cells.map((k) => this.height(this.numbers.at(this.along.cells[slot] + k)[0]));
    const gaps = heights.map((each) => Math.abs(each - height));
    this.chosen = [slot, gaps.indexOf(Math.min(...gaps))];
  }

  mark() {
    if (this.low === undefined) this.fit();
    const place = this.along.centres[this.chosen[0]];
    const height = Math.min(Math.max(this.height(this.numbers.at(this.cell)[0]), 0), settings.side);
    this.trace(".cursor", `M${place} 0V${settings.side}M${place - 20} ${height}h40`);
  }
}

class MapChart extends Chart {
  effect(i, j) {
    const cell = this.along.cells[i] + this.other.cells[j];
    return this.numbers.rows[this.numbers.entry(cell)] ? this.numbers.at(cell)[0] : null;
  }

  patch(i, j) {
    const [x, y] = [this.along.borders, this.other.borders];
    return `M${x[i]} ${y[j]}H${x[i + 1]}V${y[j + 1]}H${x[i]}z`;
  }

  draw() {
    const slots = this.along.cells.flatMap((_, i) => this.other.cells.map((_, j) => [i, j]));
    const limit = slots.reduce((most, slot) => Math.max(most, Math.abs(this.effect(...slot))), this.least);
    const shades = [...this.panel.querySelectorAll(".shade")];
    const paths = shades.map(() => "");
    for (const slot of slots) {
      const effect = this.effect(...slot);
      const shade = effect === null ? shades.length - 1 : Math.round(settings.shades * (1 + effect / limit));
      paths[shade] += this.patch(...slot);
    }
    shades.forEach((shade, k) => shade.setAttribute("d", paths[k]));
    const signs = this.along.signed.flatMap(([x, i]) =>
      this.other.signed.map(([y, j]) => this.sign(x, y, this.effect(i, j) / limit)),
    );
    this.trace(".signs", signs.join(""));
    const ends = this.panel.querySelectorAll(".shades span");
    [-limit, limit].forEach((end, k) => (ends[k].textContent = this.numbers.text(end)));
  }

  sign(x, y, strength) {
    const size = settings.sign;
    if (Math.abs(strength) <= settings.leastSigned) return "";
    return `M${x - size} ${y}h${2 * size}${strength > 0 ? `M${x} ${y - size}v${2 * size}` : ""}`;
  }

  turn([right, down]) {
    return [right, this.isDown ? down : -down];
  }

  point(event) {
    const [x, y] = this.position(event);
    this.chosen = [this.slot(this.along, x), this.slot(this.other, y)];
  }

  mark() {
    this.trace(".cursor", this.patch(...this.chosen));
  }
}
