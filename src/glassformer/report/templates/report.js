const search = document.getElementById("search");
const found = document.getElementById("found");
const items = [...document.querySelectorAll("[data-term]")];
const rows = items.filter((item) => item.matches("tr"));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const item of items) {
    const name = item.dataset.term.toLowerCase();
    item.classList.toggle("unmatched", !words.every((word) => name.includes(word)));
  }
  for (const section of document.querySelectorAll("#shapes, #pairs")) {
    section.classList.toggle("unmatched", !section.querySelector(".card:not(.unmatched)"));
  }
  const count = rows.filter((row) => !row.matches(".unmatched")).length;
  found.value = words.length ? `${count} of ${rows.length}` : `${rows.length} in all`;
}

search.addEventListener("input", filter);
search.parentElement.hidden = false;
filter();
