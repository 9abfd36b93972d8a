// The panel that shows one item.

/**
 * Each field of a payload that has no fields of its own, with its path.
 * @type {(value: unknown, path: string[]) => [string[], unknown][]}
 */
function leavesOf(value, path) {
  if (value === null || typeof value !== "object" || Object.keys(value).length === 0) return [[path, value]];
  return Object.entries(value).flatMap(([key, inner]) => leavesOf(inner, [...path, key]));
}

/** @type {(item: Item) => string} */
function describeRoute(item) {
  if (item.source) {
    return `From ${laneName(item.source.lane)} to ${laneName(item.lane)}, sent at ${formatTime(item.source.time)}`;
  }
  if (item.audience.length === 0) return laneName(item.lane);
  return `From ${laneName(item.lane)} to ${item.audience.map(laneName).join(", ")}`;
}

/** @type {(item: Item | null, onPlot: (item: Item, path: string[]) => void) => void} */
function showDetails(item, onPlot) {
  const panel = element("details");
  panel.replaceChildren();
  if (!item) {
    append(panel, "p", "Click an event to see its payload. Drag to pan, and scroll to zoom.").className = "quiet";
    return;
  }
  append(panel, "h2", item.kind === "failure" ? "Failure" : item.name).style.color = item.group.color;
  const seq = item.seq > 0 ? `[seq ${item.seq}] ` : "";
  append(panel, "p", `${seq}${item.kind} at ${formatTime(item.time)}`).className = "quiet";
  const payload = payloadOf(item);
  if (typeof payload === "string") {
    append(panel, "pre", payload);
    return;
  }
  append(panel, "p", describeRoute(item));
  if (item.source) return;

  const table = append(panel, "table");
  for (const [path, value] of leavesOf(payload, [])) {
    const row = append(table, "tr");
    append(row, "td", path.join(".").replace(/\.(\d+)(?=\.|$)/g, "[$1]"));
    append(row, "td", typeof value === "object" ? JSON.stringify(value) : String(value));
    const cell = append(row, "td");
    if (typeof value === "number" || typeof value === "boolean" || value === "NaN") {
      append(cell, "button", "Plot").onclick = () => onPlot(item, path);
    }
  }
}
