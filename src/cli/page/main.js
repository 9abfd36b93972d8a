// Fills in the page, and connects its controls.

const view = new View();
const lanes = new Lanes(/** @type {HTMLCanvasElement} */ (element("lanes")), view);
/** @type {Set<Plot>} */
const plots = new Set();
let isDrawDue = false;

function drawNow() {
  isDrawDue = false;
  lanes.draw();
  for (const plot of plots) plot.draw();
  const [first, past] = view.range();
  element("status").textContent =
    `${past - first} in sight, of ${view.shown.length} shown and ${items.length} in all`;
}

/** Makes a change to the view, and draws it once for each frame. @param {() => void} change */
function update(change) {
  const selected = view.selected;
  change();
  if (view.selected !== selected) showDetails(view.selected, addPlot);
  if (!isDrawDue) requestAnimationFrame(drawNow);
  isDrawDue = true;
}

/** @type {(item: Item, path: string[]) => void} */
function addPlot(item, path) {
  const plot = new Plot(item, path, view);
  append(plot.box, "button", "Remove").onclick = () => {
    plots.delete(plot);
    plot.box.remove();
  };
  update(() => plots.add(plot));
}

function fillHeader() {
  const { notes } = recording;
  document.title = element("title").textContent = notes.title ?? "";
  element("subtitle").textContent = notes.world === "sim" ? `seed ${notes.seed}` : (notes.world ?? "");
  if (notes.departures) element("subtitle").textContent += ", shrunk";
  for (const id of ["rerun", "explanation", "warning"]) {
    element(id).textContent = notes[id] ?? "";
    element(id).hidden = !notes[id];
  }
}

function connectToolbar() {
  const filter = /** @type {HTMLInputElement} */ (element("filter"));
  filter.oninput = () => update(() => view.filter(filter.value));
  const present = new Set(items.map((item) => item.group));
  for (const group of Object.values(groups)) {
    if (!present.has(group) || group === groups.failure) continue;
    const label = append(element("groups"), "label");
    const box = Object.assign(append(label, "input"), { type: "checkbox", checked: group.isShown });
    box.style.accentColor = group.color;
    label.append(` ${group.label}`);
    box.onchange = () => {
      group.isShown = box.checked;
      update(() => view.filter(filter.value));
    };
  }
  const axis = /** @type {HTMLSelectElement} */ (element("axis"));
  axis.value = view.isByTime ? "time" : "order";
  axis.onchange = () => update(() => view.setAxis(axis.value === "time"));
  element("zoom-in").onclick = () => update(() => view.zoom(0.5));
  element("zoom-out").onclick = () => update(() => view.zoom(2));
  element("fit").onclick = () => update(() => view.fit());
}

/** @param {HTMLCanvasElement} canvas */
function connectCanvas(canvas) {
  let travel = 0;
  /** @type {(pixels: number) => void} */
  const panBy = (pixels) => view.pan(view.fromPixel(gutter + pixels) - view.start);
  canvas.onpointerdown = (event) => {
    travel = 0;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    travel += Math.abs(event.movementX);
    update(() => panBy(-event.movementX));
  };
  canvas.onclick = (event) => {
    if (travel < 4) update(() => (view.selected = lanes.itemAt(event.offsetX, event.offsetY)));
  };
  canvas.onwheel = (event) => {
    // Over the names, the wheel scrolls through the lanes.
    if (event.offsetX < gutter) return;
    event.preventDefault();
    update(() => {
      panBy(event.deltaX);
      view.zoom(1.003 ** event.deltaY, view.fromPixel(event.offsetX));
    });
  };
  /** @type {Record<string, (() => void) | undefined>} */
  const keys = {
    ArrowLeft: () => view.step(-1),
    ArrowRight: () => view.step(1),
    "+": () => view.zoom(0.5),
    "-": () => view.zoom(2),
  };
  canvas.onkeydown = (event) => update(() => keys[event.key]?.());
}

/** A failure opens on what led up to it, and a long recording on the whole of it. */
function openView() {
  view.filter("");
  const failure = view.shown.findIndex((item) => item.kind === "failure");
  if (failure >= 0) {
    view.selected = view.shown[failure];
    view.fit(Math.max(failure - 20, 0), failure);
  } else if (view.shown.length > 100) {
    view.setAxis(true);
  }
}

fillHeader();
openView();
connectToolbar();
connectCanvas(lanes.canvas);
showDetails(view.selected, addPlot);
drawNow();
new ResizeObserver(() => update(() => {})).observe(element("board"));
