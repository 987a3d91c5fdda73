// @ts-check
/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const search = /** @type {HTMLInputElement} */ (byId("search"));
const links = [...document.querySelectorAll("nav a")];
const entries = [...document.querySelectorAll("section")].map((section, at) => ({
  section,
  link: links[at],
  text: (section.textContent ?? "").toLowerCase(),
}));

search.addEventListener("input", () => {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  let found = 0;
  for (const { section, link, text } of entries) {
    const matches = words.every((word) => text.includes(word));
    section.toggleAttribute("hidden", !matches);
    link.toggleAttribute("hidden", !matches);
    found += Number(matches);
  }
  byId("picture").hidden = words.length > 0;
  byId("found").textContent = words.length ? `${found} of ${entries.length}` : "";
});

// A link may lead to a section that the search hides.
addEventListener("hashchange", () => {
  const target = document.getElementById(location.hash.slice(1));
  target?.removeAttribute("hidden");
  target?.scrollIntoView();
});

const svg = byId("frame").querySelector("svg");
if (svg) {
  const view = svg.viewBox.baseVal;
  /** @type {(event: MouseEvent, factor: number) => void} */
  const zoom = (event, factor) => {
    event.preventDefault();
    const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM()?.inverse());
    view.x = at.x + (view.x - at.x) * factor;
    view.y = at.y + (view.y - at.y) * factor;
    view.width *= factor;
    view.height *= factor;
  };
  svg.addEventListener("wheel", (event) => event.ctrlKey && zoom(event, Math.exp(event.deltaY / 300)), { passive: false });
  svg.addEventListener("dblclick", (event) => zoom(event, event.shiftKey ? 2 : 0.5));
  svg.addEventListener("pointermove", (event) => {
    if (event.buttons !== 1) return;
    const scale = svg.getScreenCTM()?.a ?? 1;
    view.x -= event.movementX / scale;
    view.y -= event.movementY / scale;
  });
}
