// Draws the lanes. The work is bounded by the pixels, however many items are in sight.

const axisHeight = 28;

class Lanes {
  /** @type {CanvasRenderingContext2D} */
  pen;

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {View} view
   */
  constructor(canvas, view) {
    this.canvas = canvas;
    this.view = view;
    this.pen = prepareCanvas(canvas, 1);
  }

  get rowHeight() {
    return this.view.rows.size > 7 ? 46 : 72;
  }

  get height() {
    return axisHeight + Math.max(this.view.rows.size, 1) * this.rowHeight;
  }

  /** @param {number} lane */
  y(lane) {
    return axisHeight + ((this.view.rows.get(lane) ?? 0) + 0.5) * this.rowHeight;
  }

  /** @param {number} place */
  x(place) {
    return this.view.toPixel(this.view.positionOf(place));
  }

  /** The item nearest to a point, if one is near. @type {(x: number, y: number) => Item | null} */
  itemAt(x, y) {
    const { view } = this;
    const [first, past] = view.range(view.fromPixel(x - 14), view.fromPixel(x + 14));
    let [nearest, least] = [/** @type {Item | null} */ (null), Infinity];
    for (let place = first; place < past; ++place) {
      const item = view.shown[place];
      const rise = Math.abs(this.y(item.lane) - y);
      const isOnArrow = item.kind === "failure" ||
        item.audience.some((lane) => (this.y(lane) - y) * (this.y(item.lane) - y) <= 0);
      const distance = Math.abs(this.x(place) - x) + Math.min(rise, isOnArrow ? 20 : Infinity);
      if (distance < Math.min(least, 40)) [nearest, least] = [item, distance];
    }
    return nearest;
  }

  draw() {
    const { view } = this;
    const pen = (this.pen = prepareCanvas(this.canvas, this.height));
    view.width = this.canvas.clientWidth;
    this.drawRows();
    pen.beginPath();
    pen.rect(gutter, 0, view.width, this.height);
    pen.clip();
    const [first, past] = view.range();
    if (view.isByTime) this.drawTimeAxis();
    else this.drawOrderAxis(first, past);
    this.drawDepartures();
    const isSparse = past - first <= 1500;
    if (isSparse) this.drawArrows(first, past);
    this.drawMarks(first, past, isSparse);
    if (past - first <= 300) this.drawLabels(first, past);
  }

  drawRows() {
    const { pen, view, rowHeight } = this;
    for (const [lane, row] of view.rows) {
      pen.fillStyle = row % 2 === 0 ? "#f7f8fa" : "#ffffff";
      pen.fillRect(0, axisHeight + row * rowHeight, view.width, rowHeight);
      pen.fillStyle = "#cbd2da";
      pen.fillRect(gutter, this.y(lane) - 0.5, view.width, 1);
      pen.fillStyle = "#1f2933";
      pen.fillText(fitText(pen, laneName(lane), gutter - 24), 16, this.y(lane));
    }
  }

  /** Returns where its label ends. @type {(x: number, label: string) => number} */
  drawTick(x, label) {
    this.pen.fillStyle = "#e3e7ec";
    this.pen.fillRect(x, label ? 6 : axisHeight - 5, 1, this.height);
    this.pen.fillStyle = "#5f6b7a";
    this.pen.fillText(label, x + 5, axisHeight / 2);
    return x + 8 + this.pen.measureText(label).width;
  }

  drawTimeAxis() {
    const { view } = this;
    const least = view.fromPixel(gutter + 110) - view.start;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((digit) => digit * power >= least) ?? 10);
    for (let i = Math.ceil(view.start / step); step > 0 && i * step < view.end; ++i) {
      this.drawTick(view.toPixel(i * step), formatTime(i * step));
    }
  }

  /** A tick where the clock has moved. @type {(first: number, past: number) => void} */
  drawOrderAxis(first, past) {
    const { view } = this;
    let [free, time] = [-Infinity, NaN];
    for (let place = first; place < past; ++place) {
      const x = Math.max(view.toPixel(place - 0.4), gutter);
      if (view.shown[place].time !== time) {
        if (x >= free) free = this.drawTick(x, formatTime(view.shown[place].time));
        else if (past - first <= 300) this.drawTick(x, "");
      }
      time = view.shown[place].time;
    }
  }

  /** Shades a lane while the schedule holds something of it back. */
  drawDepartures() {
    const { pen, view } = this;
    for (const { since, until, lane } of departures) {
      if (!view.rows.has(lane)) continue;
      const first = bisect(view.shown.length, (place) => view.shown[place].time >= since);
      const past = bisect(view.shown.length, (place) => view.shown[place].time > until);
      const [from, to] = view.isByTime ? [since, until] : [first - 0.4, past - 0.4];
      const left = view.toPixel(from);
      pen.fillStyle = "#f59e0b26";
      pen.fillRect(left - 3, this.y(lane) - this.rowHeight / 2, view.toPixel(to) - left + 6, this.rowHeight);
    }
  }

  /** @type {(first: number, past: number) => void} */
  drawArrows(first, past) {
    const { pen, view } = this;
    const slant = view.isByTime ? 0 : Math.min((view.toPixel(1) - view.toPixel(0)) * 0.4, 26);
    // A late delivery may be out of sight while its arrow is not.
    for (let place = first; place < Math.min(past + 300, view.shown.length); ++place) {
      const item = view.shown[place];
      const [x, y] = [this.x(place), this.y(item.lane)];
      pen.strokeStyle = pen.fillStyle = item.group.color;
      pen.lineWidth = item === view.selected ? 2.5 : 1.25;
      for (const lane of item.audience) this.drawArrow(x, y, x + slant, this.y(lane));
      if (!item.source) continue;
      const sent = view.isByTime ? item.source.time : this.sendingPosition(item.source);
      pen.setLineDash([6, 4]);
      this.drawArrow(view.toPixel(sent), this.y(item.source.lane), x, y);
      pen.setLineDash([]);
    }
  }

  /** At the item that was sent, or else just after the one before. @param {NonNullable<Item["source"]>} source */
  sendingPosition(source) {
    const place = this.view.placeOf(source.after + 1) - 1;
    const item = this.view.shown[place];
    return item?.lane === source.lane && item.time === source.time ? place : place + 0.7;
  }

  /** @type {(fromX: number, fromY: number, toX: number, toY: number) => void} */
  drawArrow(fromX, fromY, toX, toY) {
    if (fromY === toY) return;
    const { pen } = this;
    const angle = Math.atan2(toY - fromY, toX - fromX);
    /** @type {(length: number, turn: number) => [number, number]} */
    const back = (length, turn) => [toX - length * Math.cos(angle + turn), toY - length * Math.sin(angle + turn)];
    pen.beginPath();
    pen.moveTo(fromX, fromY);
    pen.lineTo(...back(8, 0));
    pen.stroke();
    pen.beginPath();
    for (const corner of [back(2, 0), back(12, 0.33), back(12, -0.33)]) pen.lineTo(...corner);
    pen.fill();
  }

  /** @type {(first: number, past: number, isSparse: boolean) => void} */
  drawMarks(first, past, isSparse) {
    const { pen, view } = this;
    /** The last pixel that each lane has a mark on, for common items and for faults. */
    const taken = new Float64Array(2 * recording.lanes.length).fill(-Infinity);
    for (let place = first; place < past; ++place) {
      const item = view.shown[place];
      const x = this.x(place);
      const slot = 2 * item.lane + (item.kind === "fault" ? 1 : 0);
      const standsOut = item.kind === "failure" || item === view.selected;
      if (!standsOut && !isSparse && x < taken[slot] + 2) continue;
      taken[slot] = x;
      pen.strokeStyle = pen.fillStyle = item.group.color;
      if (isSparse || standsOut || item.kind === "fault") this.drawMark(item, x, this.y(item.lane));
      else pen.fillRect(x - 1, this.y(item.lane) - 6, 2, 12);
    }
  }

  /** @type {(item: Item, x: number, y: number) => void} */
  drawMark(item, x, y) {
    const { pen } = this;
    pen.lineWidth = 2;
    if (item.kind === "failure") pen.fillRect(x - 1, axisHeight, 2, this.height);
    pen.beginPath();
    if (item.kind === "lost" || item.kind === "failure") {
      for (const side of [-6, 6]) {
        pen.moveTo(x - 6, y - side);
        pen.lineTo(x + 6, y + side);
      }
    } else if (item.kind === "fault") {
      for (const [right, down] of [[0, -7], [7, 6], [-7, 6]]) pen.lineTo(x + right, y + down);
    } else if (item.kind === "node") {
      pen.rect(x - 4, y - 4, 8, 8);
    } else {
      pen.arc(x, y, 4, 0, 2 * Math.PI);
    }
    if (item.source || item.kind === "failure") pen.stroke();
    else pen.fill();
    if (item !== this.view.selected) return;
    pen.beginPath();
    pen.arc(x, y, 11, 0, 2 * Math.PI);
    pen.stroke();
  }

  /** Above its mark, or else below, where there is room. @type {(first: number, past: number) => void} */
  drawLabels(first, past) {
    const { pen, view } = this;
    /** @type {Map<number, number>} For each line of text, where it is free from. */
    const free = new Map();
    /** @type {Map<string, number>} The same for each label of a lane, which is not repeated at once. */
    const said = new Map();
    const offsets = this.rowHeight > 50 ? [-15, 16, -28, 29] : [-14, 15];
    Object.assign(pen, { strokeStyle: "#ffffffd9", lineWidth: 4, lineJoin: "round" });
    for (let place = first; place < past; ++place) {
      const item = view.shown[place];
      const isNamedOnly = ["message", "node", "fault", "failure"].includes(item.kind);
      const text = fitText(pen, isNamedOnly ? item.name : `${item.name} ${item.kind}`, 260);
      const width = pen.measureText(text).width;
      const x = Math.min(this.x(place) + (item.kind === "failure" ? 8 : -6), view.width - width - 4);
      const y = offsets.map((down) => this.y(item.lane) + down).find((line) => x > (free.get(line) ?? 0));
      if (y === undefined || x < (said.get(`${item.lane} ${text}`) ?? 0)) continue;
      said.set(`${item.lane} ${text}`, x + 2 * width + 24);
      free.set(y, x + width + 8);
      pen.fillStyle = item.group.color;
      pen.strokeText(text, x, y);
      pen.fillText(text, x, y);
    }
  }
}
