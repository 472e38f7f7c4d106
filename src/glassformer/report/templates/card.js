{% include "packing.js" %}

{% include "scoring.js" %}

{% include "fields.js" %}

{% include "what_if.js" %}

document.getElementById("print-form").addEventListener("click", () => {
  document.body.classList.add("form-alone");
  print();
});
addEventListener("afterprint", () => document.body.classList.remove("form-alone"));
