const controls = document.getElementById("controls");
const views = document.querySelectorAll("[data-variable], [data-horizon], [data-sample]");

function show() {
  const chosen = Object.fromEntries(new FormData(controls));
  for (const view of views) {
    view.hidden = !Object.entries(view.dataset).every(([name, values]) => values.split(" ").includes(chosen[name]));
  }
}

controls.addEventListener("change", show);
show();
