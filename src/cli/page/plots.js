// A numeric field over the same axis as the lanes.

const plotHeight = 110;

/** The page has NaN, the infinities and huge integers as strings. @type {(value: unknown) => number} */
function toNumber(value) {
  return value === null || value === undefined || typeof value === "object" ? NaN : Number(value);
}

class Plot {
  /**
   * @param {Item} sample It is of the stream to plot.
   * @param {string[]} path
   * @param {View} view
   */
  constructor(sample, path, view) {
    this.view = view;
    this.stream = sample.name;
    this.field = path.join(".");
    this.items = items.filter((item) => item.name === sample.name && item.kind === sample.kind);
    this.values = Float64Array.from(this.items, (item) => {
      /** @type {any} */
      let value = payloadOf(item);
      for (const key of path) value = value?.[key];
      return toNumber(value);
    });
    this.box = append(element("plots"), "div");
    this.canvas = append(this.box, "canvas");
  }

  /** @param {number} i */
  x(i) {
    const { view } = this;
    return view.toPixel(view.isByTime ? this.items[i].time : view.placeOf(this.items[i].index));
  }

  /** The lowest and the highest value on each pixel that is in sight, and on one to either side. */
  columns() {
    const count = this.items.length;
    const first = Math.max(bisect(count, (i) => this.x(i) >= gutter) - 1, 0);
    const columns = [];
    for (let i = first; i < count && (columns.at(-1)?.x ?? 0) <= this.view.width; ) {
      const x = this.x(i);
      const past = Math.max(bisect(count, (other) => this.x(other) >= x + 1), i + 1);
      const column = { x, low: Infinity, high: -Infinity, hasGap: false };
      for (; i < past; ++i) {
        const value = this.values[i];
        if (!Number.isFinite(value)) column.hasGap = true;
        else [column.low, column.high] = [Math.min(column.low, value), Math.max(column.high, value)];
      }
      columns.push(column);
    }
    return columns;
  }

  draw() {
    const pen = prepareCanvas(this.canvas, plotHeight);
    const columns = this.columns();
    const low = Math.min(...columns.map((column) => column.low));
    const high = Math.max(...columns.map((column) => column.high));
    /** @type {(value: number) => number} */
    const y = (value) => plotHeight - 14 - (high > low ? (value - low) / (high - low) : 0.5) * (plotHeight - 28);

    pen.fillStyle = "#1f2933";
    pen.fillText(fitText(pen, this.stream, gutter - 24), 16, 38);
    pen.fillText(fitText(pen, this.field, gutter - 24), 16, 56);
    pen.fillStyle = "#5f6b7a";
    pen.textAlign = "right";
    for (const limit of high >= low ? [low, high] : []) {
      pen.fillText(String(Number(limit.toPrecision(high - low < Math.abs(high) / 1000 ? 10 : 5))), gutter - 6, y(limit));
    }
    pen.beginPath();
    pen.rect(gutter, 0, this.view.width, plotHeight);
    pen.clip();

    pen.beginPath();
    let isJoined = false;
    for (const column of columns) {
      pen.fillStyle = column.hasGap ? `${groups.failure.color}55` : groups.message.color;
      if (column.hasGap) pen.fillRect(column.x - 1, 0, 2, plotHeight);
      else if (columns.length < 200) pen.fillRect(column.x - 2, y(column.low) - 2, 4, 4);
      if (column.high >= column.low) {
        pen[isJoined ? "lineTo" : "moveTo"](column.x, y(column.low));
        pen.lineTo(column.x, y(column.high));
      }
      isJoined = !column.hasGap;
    }
    pen.strokeStyle = groups.message.color;
    pen.stroke();
  }
}
