{% include "packing.js" %}

{% include "scoring.js" %}

{% include "posterior.js" %}

{% include "fields.js" %}

{% include "what_if.js" %}

{% include "numbers.js" %}

{% include "chart.js" %}

{% include "typed_values.js" %}

{% include "term_card.js" %}

// The search hides terms but never a section, so that every link still has somewhere to go.
const search = document.getElementById("search");
const items = [...document.querySelectorAll("[data-term]")];
const rows = items.filter((item) => item.matches("tr"));
const wordsOf = new Map(cards.map((card) => [card.card.dataset.position, card.words.join("\n").toLowerCase()]));

function filter() {
  remember({ search: search.value });
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const item of items) {
    const name = wordsOf.get(item.dataset.position) ?? item.dataset.term.toLowerCase();
    item.classList.toggle("unmatched", !words.every((word) => name.includes(word)));
  }
  for (const notice of document.querySelectorAll(".filtered")) {
    const count = notice.parentElement.querySelectorAll(".card.unmatched").length;
    notice.hidden = count === 0;
    notice.querySelector("span").textContent = `The search hides ${count} of these.`;
  }
  for (const fold of document.querySelectorAll(".folded")) {
    if (words.length && fold.querySelector("[data-term]:not(.unmatched)")) fold.open = true;
  }
  const count = rows.filter((row) => !row.matches(".unmatched")).length;
  document.getElementById("found").value = words.length ? `${count} of ${rows.length}` : `${rows.length} in all`;
}

function showAll() {
  search.value = "";
  filter();
}

search.addEventListener("input", filter);
for (const button of document.querySelectorAll(".filtered button")) button.addEventListener("click", showAll);
addEventListener("hashchange", () => {
  const target = document.getElementById(location.hash.slice(1));
  const fold = target?.closest(".folded:not([open])");
  if (!fold && !target?.matches(".unmatched")) return;
  if (fold) fold.open = true;
  if (target.matches(".unmatched")) showAll();
  target.scrollIntoView();
});

search.value = chosen.search ?? "";
filter();
