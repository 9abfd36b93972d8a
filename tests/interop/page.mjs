// Usage: node page.mjs PAGE CHECKS [SCREENSHOT]. Opens a timeline in Chromium, and uses it.
/* global document, window, drawNow, items, laneName, lanes, plots, view, CanvasRenderingContext2D */

import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";

import puppeteer from "puppeteer-core";

const [path, name, screenshot] = process.argv.slice(2);
const browser = await puppeteer.launch({
  executablePath: "/usr/bin/chromium",
  pipe: true,
  args: ["--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND", "--disable-features=MediaRouter"],
  defaultViewport: { width: 1280, height: Number(process.env.HEIGHT ?? 720) },
});
const page = await browser.newPage();

const textOf = (id) => page.$eval(`#${id}`, (node) => node.textContent);
const nextFrame = () => page.evaluate(() => new Promise((resolve) => window.requestAnimationFrame(resolve)));
const shownLanes = () => page.evaluate(() => [...view.rows.keys()].map(laneName).sort());
const inSight = async () => {
  await nextFrame();
  return parseInt(await textOf("status"));
};

/** A line for each item: "message /in: the scenario -> /doubler". */
const story = () =>
  page.evaluate(() =>
    items.map((item) => {
      const way = item.source ? [item.source.lane, item.lane] : [item.lane, ...item.audience];
      return `${item.kind} ${item.name}: ${way.map(laneName).join(" -> ")}`;
    }),
  );

function assertInOrder(lines, wanted) {
  let from = 0;
  for (const line of wanted) {
    from = lines.indexOf(line, from) + 1;
    assert.ok(from > 0, `${line} is not in its place in\n${lines.join("\n")}`);
  }
}

async function clickFirst(stream) {
  await nextFrame();
  const [x, y] = await page.evaluate((wanted) => {
    const [first] = view.range();
    const place = view.shown.findIndex((item, index) => index >= first && item.name === wanted);
    const box = lanes.canvas.getBoundingClientRect();
    return [box.x + lanes.x(place), box.y + lanes.y(view.shown[place].lane)];
  }, stream);
  await page.mouse.click(x, y);
}

const checks = {
  async everything() {
    const markup = "</script><img src=x onerror='window.isHacked=1'><!--<script>&amp;";
    assert.equal(await textOf("title"), "Pictured.FailsAfterEverything");
    assert.ok((await textOf("details")).includes(markup), "it opens on the failure");
    assertInOrder(await story(), [
      "node started: /doubler",
      "message /text: the scenario -> /reader",
      "message /in: the scenario",
      "fault drop on /in: /doubler",
      "lost /in: the scenario -> /doubler",
      "late /in: the scenario -> /doubler",
      "message /out: /doubler",
      'request /check: the scenario -> mock_service "/check"',
      'response /check: mock_service "/check" -> the scenario',
      "goal /navigate: the scenario -> /navigator",
      "feedback /navigate: /navigator -> the scenario",
      "result /navigate: /navigator -> the scenario",
      "fault injected: stall: /metronome",
      "failure failure: the scenario",
    ]);

    await page.click("#fit");
    await clickFirst("/text");
    assert.ok((await textOf("details")).includes(`data${markup}`));
    assert.equal(await page.evaluate(() => window.isHacked ?? document.images.length), 0);

    await clickFirst("/tick");
    assert.match(await textOf("details"), /message at 0\.100 s/);
    await page.click("#details button");
    const ticks = await page.evaluate(() => [...[...plots][0].values]);
    assert.deepEqual(ticks.map((tick) => tick - ticks[0]), [0, 100, 200]);
    await page.focus("#lanes");
    await page.keyboard.press("ArrowRight");
    assert.match(await textOf("details"), /message at 0\.200 s/);

    const all = await inSight();
    await page.click("#zoom-in");
    assert.ok((await inSight()) < all);
    await page.type("#filter", "NAVIG");
    assert.deepEqual(await shownLanes(), ["/navigator", "the scenario"]);
    await page.click("#filter", { count: 3 });
    await page.keyboard.press("Backspace");
    assert.equal(await inSight(), all);
    await page.click("#groups input");
    assert.ok((await inSight()) < all);
    await page.click("#groups input");
  },

  async race() {
    assert.match(await textOf("explanation"), /\/cancel is delivered before the response from \/plan/);
    assertInOrder(await story(), [
      "response /plan: /planner",
      "message /cancel: the scenario -> /courier",
      "late /plan response: /planner -> /courier",
    ]);
  },

  async large() {
    assert.ok((await inSight()) >= 100000);
    await clickFirst("/out");
    await page.click("#details button");
    const { strokes, milliseconds } = await page.evaluate(() => {
      const start = window.performance.now();
      for (let i = 0; i < 20; ++i) drawNow();
      const milliseconds = (window.performance.now() - start) / 20;
      let strokes = 0;
      for (const method of ["fillRect", "fillText", "lineTo", "arc"]) {
        const original = CanvasRenderingContext2D.prototype[method];
        CanvasRenderingContext2D.prototype[method] = function (...given) {
          ++strokes;
          original.apply(this, given);
        };
      }
      drawNow();
      return { strokes, milliseconds };
    });
    assert.ok(strokes > 500 && strokes < 5000, `${strokes} strokes`);
    console.log(milliseconds);

    await page.mouse.move(500, 150);
    for (let i = 0; i < 6; ++i) await page.mouse.wheel({ deltaY: -400 });
    await page.waitForFunction(() => view.end - view.start < 0.1);
    assert.ok((await inSight()) < 200);
  },

  async foreign() {
    assert.equal(await textOf("title"), "a.mcap");
    assert.deepEqual(await story(), ["/a", "/a", "/b", "/a"].map((topic) => `message ${topic}: ${topic}`));
    await clickFirst("/b");
    assert.match(await textOf("details"), /message at 3\.000 s.*x\.\.\. 98000 more bytes/);
  },

  async empty() {
    await page.select("#axis", "time");
    assert.equal(await inSight(), 0);
  },

  async none() {},
};

try {
  const problems = [];
  const url = pathToFileURL(path).href;
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("request", (request) => request.url() === url || problems.push(request.url()));
  await page.goto(url);
  await checks[name]();
  await nextFrame();
  if (screenshot) await page.screenshot({ path: screenshot });
  assert.deepEqual(problems, []);
} finally {
  await browser.close();
}
