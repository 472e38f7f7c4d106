// The form that scores a row, and shows each term's part.
const brief = (x) => (+x.toPrecision(4)).toLocaleString("en-US", { maximumSignificantDigits: Math.abs(x) < 1e4 ? 4 : 21 });
const asShare = (x) => `${brief(100 * x)}%`;

function fillTable(body, lines, nWords) {
  const cell = (text, k) => make("td", { className: k < nWords ? "words" : "number" }, k < nWords ? make("bdi", {}, text) : text);
  body.replaceChildren(...lines.map((line) => make("tr", {}, ...line.map(cell))));
}

class WhatIf {
  constructor() {
    form.append(document.getElementById("what-if-parts").content.cloneNode(true));
    this.posterior = form.dataset.posterior && new Posterior(JSON.parse(form.dataset.posterior));
    const given = (name, more) => name !== null && new Field({ name, isRequired: true, ...more });
    const strata = model.survival?.strata.map(([name]) => name) ?? [];
    this.columns = model.fields.map((field) => new Field(field));
    this.offset = given(model.offset, { start: "0" });
    this.exposure = given(model.exposure, { start: "1", limits: [0, Infinity] });
    this.stratum = strata.length > 0 && given(model.survival.column, { levels: strata, start: strata[0] });
    this.scoreShown = model.scores.length > 0 && given("Show the terms' parts for", { levels: model.scores, start: model.scores[0] });
    this.fields = [...this.columns, this.offset, this.exposure, this.stratum, this.scoreShown].filter(Boolean);
    this.part(".fields").append(...this.fields.filter((field) => field.kind !== "empty").map((field) => field.element));
    this.start = this.fields.map((field) => field.text);
    for (const kind of ["input", "change"]) this.part(".fields").addEventListener(kind, () => this.changed());
    this.part(".pin").addEventListener("click", () => this.pin());
    this.part(".reset").addEventListener("click", () => this.restore(this.start, this.start));
    const { row, pinned } = chosen;
    this.restore(...(row?.length === this.start.length ? [row, pinned] : [this.start, this.start]));
  }

  part(selector) {
    return form.querySelector(selector);
  }

  restore(row, pinned) {
    this.fields.forEach((field, k) => (field.text = pinned[k]));
    this.pin();
    this.fields.forEach((field, k) => (field.text = row[k]));
    this.changed();
  }

  pin() {
    this.pinned = this.fields.map((field) => field.text);
    this.before = this.scored();
    this.changed();
  }

  changed() {
    const texts = this.fields.map((field) => field.text);
    remember({ row: texts, pinned: this.pinned });
    form.classList.toggle("touched", texts.some((text, k) => text !== this.start[k]));
    const row = this.scored();
    this.part(".results").hidden = this.part(".pin").disabled = !row;
    this.part(".unreadable").hidden = Boolean(row);
    if (!row) return;
    this.before ??= row;
    this.showOutcomes(row);
    fillTable(this.part(".parts tbody"), model.card ? this.cardLines(row) : this.termLines(row), 2);
  }

  // Null if any field cannot be read.
  scored() {
    const read = new Map(this.fields.map((field) => [field, field.read()]));
    if ([...read.values()].includes(null)) return null;
    const points = model.points(this.columns.map((field) => read.get(field)));
    const parts = model.terms.map((term, j) => term.read(term.weights(points[j])));
    const [offset, exposure] = [read.get(this.offset) ?? 0, read.get(this.exposure) ?? 1];
    const score = model.intercept.map((x, k) => x + offset + sum(parts.map((part) => part[k])));
    const bands = model.card?.lineOf.map((lines, j) => model.card.lines[lines[model.terms[j].inside(points[j])[0][0]]]);
    return { points, parts, offset, exposure, score, bands, stratum: read.get(this.stratum) ?? 0, shown: read.get(this.scoreShown) ?? 0 };
  }

  // Each has a name, a figure, any limits, and the way to print them.
  outcomes(row) {
    const limits = this.posterior ? this.posterior.limits(row.points, row.score) : [];
    const prediction = model.predict(row.score);
    if (model.survival) return this.survival(row, limits[0]);
    if (!model.classes) {
      const ends = limits[0]?.map((x) => x * row.exposure);
      return [[`Prediction of ${model.target}`, prediction[0] * row.exposure, ends, brief]];
    }
    const ends = limits.length === 1 ? [limits[0].map((x) => 1 - x).reverse(), limits[0]] : limits;
    const shares = model.classes.map((name, k) => [`Probability of ${name}`, prediction[k], ends[k], asShare]);
    return model.card ? [["Points", sum(row.bands.map(([, points]) => points)), null, String], ...shares] : shares;
  }

  survival({ score: [score], stratum }, limits) {
    const { times, strata } = model.survival;
    const chances = (strata[stratum]?.[1] ?? []).map((hazard, k) => [
      `Free of the event at ${times[k]}`, hazard === null ? NaN : Math.exp(-hazard * capped(score)), null, asShare,
    ]);
    return [["Log hazard ratio", score, limits, brief], ["Hazard ratio to the average row", capped(score), limits?.map(capped), brief], ...chances];
  }

  showOutcomes(row) {
    const before = this.outcomes(this.before);
    const lines = this.outcomes(row).map(([name, value, limits, words], k) => {
      const text = (x) => (Number.isFinite(x) ? words(x) : "–");
      const band = this.posterior ? [limits ? limits.map(text).join(" to ") : ""] : [];
      const exact = Number.isFinite(value) ? String(+value.toPrecision(12)) : "–";
      return [name, make("b", {}, text(value)), ...band, text(before[k][1]), make("small", { className: "exact" }, exact)];
    });
    this.part(".outcomes .of-band").hidden = !this.posterior;
    fillTable(this.part(".outcomes tbody"), lines, 1);
  }

  termLines(row) {
    const { before } = this;
    const k = row.shown;
    const line = (name, where, now, old) => [name, where, withDecimals(now, model.decimals), this.change(now - old, model.decimals)];
    const terms = model.terms.map((term, j) => term.isShown && line(term.name, this.where(term, row.points[j]), row.parts[j][k], before.parts[j][k]));
    return [
      line("intercept", "", model.intercept[k], model.intercept[k]),
      this.offset && line("offset", this.offset.text, row.offset, before.offset),
      ...terms,
      line("score", "", row.score[k], before.score[k]),
    ].filter(Boolean);
  }

  cardLines(row) {
    const { isScorecard, baseRate, decimals } = model.card;
    const lines = row.bands.map(([band, value], j) => {
      const old = this.before.bands[j][1];
      const change = isScorecard ? this.change(value - old, 0) : this.change(100 * (value / old - 1), 1, "%");
      return [model.terms[j].name, band, withDecimals(value, decimals), change];
    });
    return isScorecard ? lines : [["base rate", "", String(baseRate), ""], ...lines];
  }

  change(size, decimals, unit = "") {
    return size ? make("mark", {}, `${size > 0 ? "+" : ""}${withDecimals(size, decimals)}${unit}`) : "";
  }

  where(term, point) {
    const words = (feature, side) => feature.levels?.[point[side]] ?? (this.columns[feature.field].text || "missing");
    return term.features.map((j, side) => words(model.features[j], side)).join(" & ");
  }
}

if (model) new WhatIf();
