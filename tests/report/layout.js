// Measuring a page. Each function gives a list of faults, in words.
({
  inked(cell) {
    const range = document.createRange();
    range.selectNodeContents(cell);
    return [...range.getClientRects()].filter((box) => box.width > 0);
  },

  cells() {
    return [...document.querySelectorAll("td, th, .ticks p")].filter((cell) => cell.checkVisibility() && cell.textContent.trim());
  },

  // Text that leaves its cell, a cell that leaves the paper, and cells or pictures that overlap.
  onPaper() {
    const width = document.documentElement.clientWidth;
    const faults = [];
    const boxes = [];
    for (const cell of [...this.cells(), ...document.querySelectorAll("img, .plot")]) {
      const words = cell.textContent.slice(0, 30) || cell.tagName;
      const own = [...cell.getClientRects()].filter((box) => box.width && box.height);
      const isInside = (ink) => own.some((box) => ink.left > box.left - 1 && ink.right < box.right + 1);
      if (cell.matches("td, th, p") && !this.inked(cell).every(isInside)) faults.push(`${words} leaves its cell`);
      if (own.some((box) => box.left < -1 || box.right > width + 1)) faults.push(`${words} leaves the page`);
      boxes.push(...own.map((box) => ({ box, words, cell })));
    }
    boxes.sort((a, b) => a.box.top - b.box.top);
    boxes.forEach(({ box, words, cell }, k) => {
      for (let j = k + 1; j < boxes.length && boxes[j].box.top < box.bottom - 1.5; j++) {
        const other = boxes[j].box;
        if (boxes[j].cell === cell) continue; // a heading that is repeated in each column
        if (other.left < box.right - 1.5 && box.left < other.right - 1.5) faults.push(`${words} overlaps ${boxes[j].words}`);
      }
    });
    return faults;
  },

  scrollers() {
    const scrolls = (x) => x.scrollWidth > x.clientWidth + 1 && getComputedStyle(x).overflowX !== "visible";
    return [...document.querySelectorAll("table")].map((table) => table.parentElement).filter(scrolls);
  },

  scrolling() {
    const page = document.documentElement;
    return [...this.scrollers().map((x) => x.textContent.trim().slice(0, 60)), ...(page.scrollWidth > page.clientWidth ? ["the page"] : [])];
  },

  // With each table scrolled to its end: labels that are out of view or hidden, or that hide the last figure.
  lostLabels() {
    return this.scrollers().flatMap((holder) => {
      holder.scrollLeft = holder.scrollWidth;
      const table = holder.querySelector("table");
      const boxes = [...table.rows[table.rows.length - 1].cells].map((cell) => cell.getBoundingClientRect());
      const inView = [...boxes.slice(0, +(table.dataset.labels ?? 1)), boxes.at(-1)];
      const edges = [holder.getBoundingClientRect().left, ...inView.map((box) => box.right)];
      return inView.every((box, k) => box.left > edges[k] - 1.5) ? [] : [holder.textContent.trim().slice(0, 60)];
    });
  },
})
