// A row's 95% band, by the rules of model/prediction_bands.py.
const logistic = (x) => 1 / (1 + Math.exp(-x));
const logLogistic = (x) => Math.min(x, 0) - Math.log1p(Math.exp(-Math.abs(x)));

function logSum(logs) {
  const top = Math.max(...logs);
  return top + Math.log(sum(logs.map((x) => Math.exp(x - top))));
}

// The score, or each class's log-odds. The errors are about normal there.
function onNormalScale(score, thresholds) {
  if (score.length > 1) return score.map((x, k) => x - logSum(score.filter((_, j) => j !== k)));
  if (!model.isOrdinal) return score;
  const bounds = [-Infinity, ...thresholds, Infinity];
  return range(bounds.length - 1).map((k) => {
    const [floor, ceiling] = [score[0] - bounds[k], bounds[k + 1] - score[0]];
    const inside = logLogistic(floor) + logLogistic(ceiling) + Math.log(-Math.expm1(bounds[k] - bounds[k + 1]));
    return inside - logSum([logLogistic(-floor), logLogistic(-ceiling)]);
  });
}

// Helmert's contrast: what one free score adds to a class's.
function contrast(k, free, nScores) {
  if (nScores === 1) return 1;
  return (k <= free ? 1 : k === free + 1 ? -k : 0) / Math.sqrt((free + 1) * (free + 2));
}

class Posterior {
  constructor(given) {
    Object.assign(this, given, { root: unpack(given.root), terms: given.terms.map((own) => own.map(unpack)) });
  }

  // The lower and upper limit of each band, for a unit of exposure.
  limits(points, score) {
    const parts = model.terms.map((term, j) => this.partsOf(term, this.terms[j], points[j]));
    const design = [1, ...parts.flatMap((part) => part.design)];
    const centre = score.map((x, k) => x + this.intercept[k] + sum(parts.map((part) => part.shift[k])));
    const own = sum(parts.map((part) => part.variance));
    const slopes = this.slopes(centre);
    const fitted = onNormalScale(score, model.isOrdinal ? model.link[0].constants.map((x) => -x) : []);
    return onNormalScale(centre, this.thresholds).map((middle, k) => {
      const reach = this.reach * this.error(design, slopes.map((each) => each[k]), own, score.length);
      const ends = [Math.min(middle - reach, fitted[k] - reach / 4), Math.max(middle + reach, fitted[k] + reach / 4)];
      return ends.map((end) => (fitted.length > 1 ? logistic(end) : model.predict([end]).at(-1)));
    });
  }

  partsOf(term, [directions, spread, shifts], point) {
    const weights = term.weights(point);
    const strayed = term.beyond(point).map((distance, end) => {
      const [walk, slope] = distance ? term.trend.doubt[end].map((x) => (x / this.unit) ** 2) : [0, 0];
      return distance * walk + distance ** 2 * slope;
    });
    const variance = term.read(term.inside(point), spread)[0] ** 2 + sum(strayed);
    return { design: term.read(weights, directions), shift: term.read(weights, shifts), variance };
  }

  // The bands' derivatives in each score, and then in each threshold.
  slopes(score) {
    if (score.length === 1 && !model.isOrdinal) return [[1]];
    const all = [...score, ...this.thresholds];
    const at = (j, step) => {
      const moved = all.map((x, k) => x + step * (k === j));
      return onNormalScale(moved.slice(0, score.length), moved.slice(score.length));
    };
    return all.map((_, j) => at(j, 1e-5).map((x, k) => (x - at(j, -1e-5)[k]) / 2e-5));
  }

  error(design, slopes, own, nScores) {
    const free = range(Math.max(nScores - 1, 1)).map((f) => sum(range(nScores).map((k) => slopes[k] * contrast(k, f, nScores))));
    const along = [...design.flatMap((x) => free.map((slope) => x * slope)), ...slopes.slice(nScores)];
    const draws = new Float64Array(along.length);
    for (let i = 0, at = 0; i < along.length; i++) {
      for (let j = 0; j <= i; j++) draws[j] += along[i] * this.root[at++];
    }
    return this.unit * Math.sqrt(sum(draws.map((x) => x * x)) + own * sum(free.map((x) => x * x)));
  }
}
