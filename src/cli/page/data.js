// The recording, as `rehearse report` has put it in the page.
"use strict";

/**
 * @typedef {object} Item
 * @property {number} index
 * @property {number} time In seconds.
 * @property {string} kind
 * @property {string} name
 * @property {Group} group
 * @property {number} lane
 * @property {number[]} audience The lanes that it has arrows to.
 * @property {number} seq
 * @property {{lane: number, time: number, after: number} | null} source Of a late or lost delivery.
 *
 * @typedef {{label: string, color: string, isShown: boolean}} Group
 * @typedef {{since: number, until: number, lane: number}} Departure
 */

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * All text enters the page through this, or is drawn on a canvas.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {HTMLElement} parent
 * @param {Tag} tag
 */
function append(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

const groups = {
  message: { label: "Messages", color: "#2563eb", isShown: true },
  call: { label: "Calls", color: "#0f8a6c", isShown: true },
  action: { label: "Goals", color: "#8b3fd1", isShown: true },
  node: { label: "Lifecycle", color: "#475569", isShown: true },
  fault: { label: "Faults", color: "#c2410c", isShown: true },
  log: { label: "Logs", color: "#7c8796", isShown: true },
  system: { label: "Clock and parameters", color: "#7c8796", isShown: false },
  failure: { label: "Failure", color: "#dc2626", isShown: true },
};

/** @type {(kind: string, name: string) => Group} */
function groupOf(kind, name) {
  if (kind === "node" || kind === "fault" || kind === "failure") return groups[kind];
  if (name === "/rosout") return groups.log;
  if (name === "/clock" || name === "/parameter_events") return groups.system;
  // A detour has the kind of what was sent at the end of its name.
  const sent = kind === "late" || kind === "lost" ? (name.split(" ")[1] ?? "message") : kind;
  if (name.includes("/_action/")) return groups.action;
  if (sent === "message") return groups.message;
  return sent === "request" || sent === "response" ? groups.call : groups.action;
}

/**
 * @type {{notes: Record<string, string | undefined>, words: string[], lanes: string[],
 *         audiences: number[][], items: number[][]}}
 */
const recording = JSON.parse(element("data").textContent ?? "");

/** @type {Item[]} */
const items = recording.items.map(([time, kind, name, lane, audience, seq, ...source], index) => ({
  index,
  time: time / 1e9,
  kind: recording.words[kind],
  name: recording.words[name],
  group: groupOf(recording.words[kind], recording.words[name]),
  lane,
  audience: recording.audiences[audience],
  seq,
  source: source.length > 0 ? { lane: source[0], time: source[1] / 1e9, after: source[2] } : null,
}));

/** @type {Departure[]} */
const departures = (recording.notes.departures ?? "").split("\n").map((line) => {
  const [since, until, owner] = line.split("\t");
  return { since: +since / 1e9, until: +until / 1e9, lane: recording.lanes.indexOf(owner) };
});

const payloadLines = (element("payloads").textContent ?? "").split("\n");

/** @type {(item: Item) => unknown} */
const payloadOf = (item) => JSON.parse(payloadLines[item.index]);

/** @type {(lane: number) => string} */
const laneName = (lane) => recording.lanes[lane].replace(/^node \//, "/");

/** @type {(seconds: number) => string} */
const formatTime = (seconds) => `${seconds.toFixed(9).replace(/0{1,6}$/, "")} s`;
