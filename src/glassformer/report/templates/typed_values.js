// Reading a term at any value, and against any other, where its list has only the knots.
class TypedValues {
  constructor(card, term) {
    Object.assign(this, { card, term });
    card.card.append(document.getElementById("typed").content.cloneNode(true));
    const columns = [...new Set(term.features.map((j) => model.features[j].field))];
    const field = (word, k) => {
      const given = model.fields[k];
      return [k, new Field(given, columns.length > 1 ? `${word} ${given.name}` : word, { start: "", isBrief: true })];
    };
    [this.at, this.against] = ["At", "Against"].map((word) => new Map(columns.map((k) => field(word, k))));
    this.fields = [...this.at.values(), ...this.against.values()];
    card.part(".typed .fields").append(...this.fields.map((each) => each.element));
    card.part(".typed").addEventListener("input", () => {
      if (this.reference()) card.part(".reference").value = "";
      card.update();
    });
  }

  get texts() {
    return this.fields.map((field) => field.text);
  }

  restore(texts) {
    this.fields.forEach((field, k) => (field.text = texts[k] ?? ""));
    this.card.part(".typed").open = texts.some(Boolean);
  }

  clearReference() {
    for (const field of this.against.values()) field.text = "";
  }

  reference() {
    return this.point(this.against);
  }

  // Null unless each of its fields has a value.
  point(fields) {
    const cells = new Map([...fields].map(([k, field]) => [k, field.read()]));
    if (![...cells.values()].every(Number.isFinite)) return null;
    const features = this.term.features.map((j) => model.features[j]);
    const weights = this.term.weights(features.map((each) => featureValue(each, cells.get(each.field))));
    const title = [...fields.values()].map((field) => field.text).join(" & ");
    return { weights, title, key: title };
  }

  answer() {
    const { numbers } = this.card;
    const point = this.point(this.at);
    const line = (score) => {
      const [effect, band] = numbers.spell(numbers.atPoint(point.weights, score));
      const which = numbers.nScores > 1 ? `, class ${settings.classes[score]}` : "";
      const where = `${point.title} against ${numbers.reference?.title ?? "the average"}${which}`;
      return make("div", {}, make("bdi", {}, where), ": ", make("b", {}, effect), ` (${band})`);
    };
    this.card.part(".answer").replaceChildren(...(point ? range(numbers.nScores).map(line) : []));
  }
}
