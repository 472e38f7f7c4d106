// Scoring one row from the tables, as `predict` does. report/what_if.py gives the numbers.
const DAY = 86400;
const modulo = (value, period) => value - period * Math.floor(value / period);
const snapped = (value, twins) => twins.find(([twin]) => twin === value)?.[1] ?? value;
const capped = (x) => Math.exp(Math.min(x, 300));

// A feature's own value, from that of its column.
function featureValue({ transform, period, west, special, twins }, given) {
  if (Number.isNaN(given)) return given;
  if (transform === "hour") return modulo(Math.floor(given / 3600), 24);
  if (transform === "weekday") return modulo(Math.floor(given / DAY) + 3, 7);
  if (transform === "month") return new Date(1000 * given).getUTCMonth();
  const value = snapped(given, twins);
  if (special.includes(value)) return value;
  if (west !== null) return value + 360 * ((value < west) - (value > west + 360));
  return period === null ? value : modulo(value, period) % period;
}

class Axis {
  constructor(given) {
    Object.assign(this, given, { knots: unpack(given.knots) });
    this.nOrdinary = this.knots.length + this.nLevels;
    this.size = this.nOrdinary + this.special.length + 2;
  }

  // The entries that a value lies on or between, each with its share.
  shares(given) {
    const { knots, special } = this;
    if (Number.isNaN(given)) return [[this.size - 2, 1]];
    if (special.includes(given)) return [[this.nOrdinary + special.indexOf(given), 1]];
    if (!knots.length) return [[given >= 0 && given < this.nLevels ? given : this.unseen, 1]];
    const value = snapped(given, this.twins);
    const at = Math.max(knots.findLastIndex((knot) => knot <= value), 0);
    if (this.steps || value <= knots[at] || at === knots.length - 1) return [[at, 1]];
    const fraction = (value / 2 - knots[at] / 2) / (knots[at + 1] / 2 - knots[at] / 2);
    return [[at, 1 - fraction], [at + 1, fraction]];
  }
}

class Term {
  constructor(given) {
    Object.assign(this, given, { axes: given.axes.map((axis) => new Axis(axis)), values: unpack(given.values) });
    this.size = this.axes.reduce((size, axis) => size * axis.size, 1);
  }

  // A point is a weighted sum of the flattened entries. It takes a value for each of the term's features.
  inside([first, second]) {
    const down = this.axes[0].shares(first);
    if (this.axes.length === 1) return down;
    const across = this.axes[1].shares(second);
    return down.flatMap(([i, a]) => across.map(([j, b]) => [i * this.axes[1].size + j, a * b]));
  }

  // How far it lies beyond each end of a trend, in widths of the range.
  beyond([value]) {
    if (!this.trend || Number.isNaN(value) || this.axes[0].special.includes(value)) return [0, 0];
    const { ends: [low, high], farthest } = this.trend;
    return [low - value, value - high].map((gap) => clip(gap / (high - low), 0, farthest));
  }

  weights(values) {
    const distances = this.beyond(values);
    if (!distances.some(Boolean)) return this.inside(values);
    const amounts = [...distances, ...distances.map((x) => Math.min(x / this.trend.settling, 1))];
    const more = range(this.size).map((entry) => [entry, sum(amounts.map((x, k) => x * this.trend.weights[k][entry]))]);
    return [...this.inside(values), ...more];
  }

  // Each column of an (entries, columns) table, at a point.
  read(weights, table = this.values) {
    const width = table.length / this.size;
    return range(width).map((k) => sum(weights.map(([entry, weight]) => weight * table[entry * width + k])));
  }
}

const STEPS = {
  Exp: (columns) => columns.map(capped),
  Spread: ([x], { slopes, constants }) => slopes.map((slope, k) => slope * x + constants[k]),
  Logistic: (columns) => columns.map((x) => 1 / (1 + capped(-x))),
  Differences: (above) => [1, ...above].map((x, k) => x - (above[k] ?? 0)),
  Softmax(columns) {
    const odds = columns.map((x) => Math.exp(x - Math.max(...columns)));
    return odds.map((x) => x / sum(odds));
  },
};

class Model {
  constructor(given) {
    Object.assign(this, given, { terms: given.terms.map((term) => new Term(term)) });
  }

  // For each term, the values of its features.
  points(cells) {
    const values = this.features.map((feature) => featureValue(feature, cells[feature.field]));
    return this.terms.map((term) => term.features.map((j) => values[j]));
  }

  predict(score) {
    return this.link.reduce((columns, step) => STEPS[step.kind](columns, step), score);
  }
}

const form = document.getElementById("what-if");
const model = form.dataset.model ? new Model(JSON.parse(form.dataset.model)) : null;
