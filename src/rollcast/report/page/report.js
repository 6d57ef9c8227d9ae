// The address holds what is chosen, so a reload, Back and a copied link all keep it.
const controls = document.getElementById("controls");
const selects = [...controls.querySelectorAll("select")];
const views = document.querySelectorAll("[data-horizon], [data-sample], [data-month]");
const firstChoices = Object.fromEntries(new FormData(controls));

function show() {
  const asked = new URLSearchParams(location.hash.slice(1));
  for (const select of selects) {
    select.value = asked.get(select.name);
    if (select.selectedIndex < 0) select.value = firstChoices[select.name];
  }
  const chosen = Object.fromEntries(new FormData(controls));
  for (const view of views) {
    view.hidden = !Object.entries(view.dataset).every(([name, values]) => values.split(" ").includes(chosen[name]));
  }
  // By a class, which print ignores: paper has every variable.
  for (const article of document.querySelectorAll("article")) {
    article.classList.toggle("other-variable", article.dataset.of !== chosen.variable);
  }
  const sections = [...document.querySelectorAll("[data-section]")];
  sections.find(section => section.dataset.section === asked.get("section") && section.offsetParent)?.scrollIntoView();
}

function choose(changes) {
  const chosen = { ...Object.fromEntries(new FormData(controls)), ...changes };
  location.hash = new URLSearchParams(chosen);
  show();
}

controls.addEventListener("change", event => {
  // Every variable is on the first screen, so a reader who picks one there wants its detail.
  const isAtTop = document.getElementById("outlook").getBoundingClientRect().bottom > innerHeight / 2;
  choose(event.target.name === "variable" && isAtTop ? { section: "forecast" } : {});
});
for (const link of document.querySelectorAll("[data-go]")) {
  link.addEventListener("click", event => {
    event.preventDefault();
    const { go, ...changes } = link.dataset;
    choose({ ...changes, section: go });
  });
}
addEventListener("hashchange", show);
controls.hidden = false;
show();
