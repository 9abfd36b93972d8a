// Which items are shown, and where along the axis.

/** The width of the lanes' names. */
const gutter = 170;

/**
 * The first index from 0 to `count` for which `isPast` holds.
 * @type {(count: number, isPast: (index: number) => boolean) => number}
 */
function bisect(count, isPast) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >> 1;
    [low, high] = isPast(middle) ? [low, middle] : [middle + 1, high];
  }
  return low;
}

class View {
  /** @type {Item[]} */
  shown = [];
  /** @type {Map<number, number>} From a lane to its row. */
  rows = new Map();
  /** @type {Item | null} */
  selected = null;
  /** In order, each item is one step from the last. That shows what happened within an instant. */
  isByTime = false;
  start = 0;
  end = 1;
  width = 1;

  /** @param {string} text Words, of which a name or a lane must have one. */
  filter(text) {
    const words = text.toLowerCase().split(/[\s,]+/).filter(Boolean);
    /** @type {(name: string) => boolean} */
    const matches = (name) => words.some((word) => name.toLowerCase().includes(word));
    const names = new Set(recording.words.filter(matches));
    const lanes = recording.lanes.map((_, lane) => matches(laneName(lane)));
    /** @type {(item: Item) => number[]} */
    const lanesOf = (item) => [item.source?.lane ?? item.lane, item.lane, ...item.audience];
    /** @type {(item: Item) => boolean} */
    const isWanted = (item) =>
      words.length === 0 || item.kind === "failure" || names.has(item.name) ||
      lanesOf(item).some((lane) => lanes[lane]);

    this.shown = items.filter((item) => item.group.isShown && isWanted(item));
    const used = new Set();
    for (const item of this.shown) for (const lane of lanesOf(item)) used.add(lane);
    this.rows = new Map([...used].sort((a, b) => a - b).map((lane, row) => [lane, row]));
    this.fit();
  }

  /** @param {number} place An index in `shown`. */
  positionOf(place) {
    return this.isByTime ? this.shown[place].time : place;
  }

  /** The place of the first item shown that is not before item `index`. @param {number} index */
  placeOf(index) {
    return bisect(this.shown.length, (place) => this.shown[place].index >= index);
  }

  /** @param {number} position */
  toPixel(position) {
    return gutter + ((position - this.start) / (this.end - this.start)) * (this.width - gutter);
  }

  /** @param {number} pixel */
  fromPixel(pixel) {
    return this.start + ((pixel - gutter) / (this.width - gutter)) * (this.end - this.start);
  }

  /** The places of the items that are in sight, the second being past the last. */
  range(from = this.start, to = this.end) {
    return [
      bisect(this.shown.length, (place) => this.positionOf(place) >= from),
      bisect(this.shown.length, (place) => this.positionOf(place) > to),
    ];
  }

  fit(first = 0, last = this.shown.length - 1) {
    const [from, to] = last < 0 ? [0, 1] : [this.positionOf(first), this.positionOf(last)];
    const span = to - from || (this.isByTime ? 1e-3 : 1);
    const margin = this.isByTime ? span * 0.03 : Math.max(span * 0.03, 0.6);
    // There is a label to the right of the last.
    [this.start, this.end] = [from - margin, from + span + 2 * margin];
  }

  /** @param {number} factor Below 1 zooms in. */
  zoom(factor, center = (this.start + this.end) / 2) {
    const span = (this.end - this.start) * factor;
    if (factor < 1 ? span < (this.isByTime ? 1e-6 : 3) : span > 1e9) return;
    this.start = center + (this.start - center) * factor;
    this.end = this.start + span;
  }

  /** @param {number} distance */
  pan(distance) {
    this.start += distance;
    this.end += distance;
  }

  /** Keeps the same items in sight. @param {boolean} isByTime */
  setAxis(isByTime) {
    const [first, past] = this.range();
    this.isByTime = isByTime;
    if (first < past) this.fit(first, past - 1);
    else this.fit();
  }

  /** Selects a neighbour, and brings it into sight. @param {number} direction */
  step(direction) {
    const place = this.selected ? this.placeOf(this.selected.index) + direction : 0;
    if (place < 0 || place >= this.shown.length) return;
    this.selected = this.shown[place];
    const position = this.positionOf(place);
    if (position < this.start || position > this.end) this.pan(position - (this.start + this.end) / 2);
  }
}

/**
 * Sizes a canvas to its place in the page, and clears it.
 * @type {(canvas: HTMLCanvasElement, height: number) => CanvasRenderingContext2D}
 */
function prepareCanvas(canvas, height) {
  // Browsers draw nothing on a canvas that is much taller than this.
  const scale = Math.min(devicePixelRatio, 32000 / height);
  canvas.style.height = `${height}px`;
  canvas.width = canvas.clientWidth * scale;
  canvas.height = height * scale;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(scale, scale);
  pen.font = "12px system-ui, sans-serif";
  pen.textBaseline = "middle";
  return pen;
}

/**
 * Cut short at its start, since the end of a ROS name says the most.
 * @type {(pen: CanvasRenderingContext2D, text: string, width: number) => string}
 */
function fitText(pen, text, width) {
  const cut = bisect(text.length, (count) => pen.measureText(text.slice(count)).width <= width);
  return cut === 0 ? text : `\u2026${text.slice(cut + 2)}`;
}
