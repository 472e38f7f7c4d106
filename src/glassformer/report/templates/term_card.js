// The controls of each term's card. The script adds them, so a page without it has no dead ones.
class TermCard {
  constructor(card) {
    this.card = card;
    this.part(".charts").after(document.getElementById("controls").content.cloneNode(true));
    const read = (element, name) => JSON.parse(element.dataset[name]);
    this.numbers = new Numbers(read(this.part(".charts"), "numbers"), read(card, "band"));
    this.charts = [...card.querySelectorAll(".panel")].map((panel, k) => {
      const places = this.numbers.charts[k];
      return new (places.marks ? CurveChart : MapChart)(panel, places, this.numbers);
    });
    this.charts.forEach((chart) => this.listen(chart));
    for (const entry of this.numbers.references) {
      this.part(".reference").add(new Option(this.numbers.title(entry), entry));
    }
    for (const control of card.querySelectorAll("[aria-label].named")) {
      control.setAttribute("aria-label", `${control.getAttribute("aria-label")}: ${card.dataset.term}`);
    }
    this.part(".controls").addEventListener("change", ({ target }) => {
      if (target.matches(".reference")) this.typed?.clearReference();
      this.update();
    });
    this.part(".download").addEventListener("click", () => this.download());
    const term = model?.terms[card.dataset.position];
    if (term?.axes.some((axis) => axis.knots.length > 1)) this.typed = new TypedValues(this, term);
    if (chosen[card.id]) this.restore(chosen[card.id]);
  }

  restore({ reference, isRatio, typed }) {
    this.part(".reference").value = this.numbers.references.includes(+reference) ? reference : "";
    if (isRatio && this.part(".ratio")) this.part(".ratio").checked = true;
    this.typed?.restore(typed ?? []);
    this.update();
  }

  pickedReference() {
    const { numbers } = this;
    if (this.part(".reference").value === "") return null;
    const entry = Number(this.part(".reference").value);
    const key = numbers.labels(entry, numbers.keys ?? numbers.names).join(" & ");
    return { weights: [[entry, 1]], title: numbers.title(entry), key };
  }

  // Its name and its levels', for the search.
  get words() {
    const { names, nLevels } = this.numbers;
    return [this.card.dataset.term, ...names.flatMap((side, k) => side.slice(0, nLevels[k]))];
  }

  part(selector) {
    return this.card.querySelector(selector);
  }

  listen(chart) {
    const { plot } = chart;
    plot.tabIndex = 0;
    plot.setAttribute("role", "application");
    plot.setAttribute("aria-label", `A chart of ${this.card.dataset.term}. The arrow keys read its values.`);
    for (const kind of ["pointermove", "pointerdown"]) {
      plot.addEventListener(kind, (event) => {
        chart.point(event);
        this.read(chart);
      });
    }
    plot.addEventListener("focus", () => this.read(chart));
    plot.addEventListener("keydown", (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey || !chart.press(event.key)) return;
      event.preventDefault();
      this.read(chart);
    });
  }

  // The last reading stays, so that it can be copied and follows the controls.
  read(chart) {
    this.reading?.trace(".cursor", "");
    this.reading = chart;
    chart.mark();
    const [where, value, rest] = this.numbers.describe(chart.cell);
    const [name, figure] = ["bdi", "b"].map((tag) => document.createElement(tag));
    [name.textContent, figure.textContent] = [where, value];
    this.part(".readout").replaceChildren(name, ": ", figure, ` ${rest}`);
  }

  update() {
    const { numbers } = this;
    numbers.reference = this.typed?.reference() ?? this.pickedReference();
    numbers.isRatio = Boolean(this.part(".ratio")?.checked);
    const { isRatio } = numbers;
    remember({ [this.card.id]: { reference: this.part(".reference").value, isRatio, typed: this.typed?.texts } });
    const against = numbers.reference ? `, against ${numbers.reference.title}` : "";
    this.part(".scale").textContent = (numbers.isRatio ? settings.ratio : settings.effect) + against;
    this.charts.forEach((chart) => chart.draw());
    const table = this.part("table");
    const first = table.rows[0].cells.length - 4;
    table.rows[0].cells[first].textContent = numbers.isRatio ? "Ratio" : "Effect";
    [...table.tBodies[0].rows].forEach((line, j) => {
      numbers.at(numbers.lines[j]).forEach((x, k) => (line.cells[first + k].textContent = numbers.text(x)));
    });
    if (this.reading) this.read(this.reading);
    this.typed?.answer();
  }

  download() {
    // The byte order mark tells Excel that the file is UTF-8.
    const file = new Blob(["\ufeff", this.numbers.csv()], { type: "text/csv;charset=utf-8" });
    const name = this.card.dataset.term.replace(/[^\p{L}\p{N}_-]+/gu, "_").slice(0, 60);
    const link = Object.assign(document.createElement("a"), { download: `${name}.csv` });
    link.href = URL.createObjectURL(file);
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  }
}

const cards = [...document.querySelectorAll("[data-band]")].map((card) => new TermCard(card));

const allRatios = document.getElementById("all-ratios");
if (allRatios) allRatios.checked = cards.every((card) => card.numbers.isRatio);
allRatios?.addEventListener("change", () => {
  for (const card of cards) {
    card.part(".ratio").checked = allRatios.checked;
    card.update();
  }
});
