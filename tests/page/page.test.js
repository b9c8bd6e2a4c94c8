// Opens the report in headless Chromium and uses it as a reader would.   HIGHWATER=path/to/highwater node page.test.js
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";

const SKIPPED = 77;
const data = fileURLToPath(new URL("../data", import.meta.url));
const onPath = (name) => process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, name));
const executablePath =
  process.env.CHROMIUM ?? ["chromium", "chromium-browser", "google-chrome"].flatMap(onPath).find(existsSync);
const playwright = await import("playwright-core").catch(() => null);
if (!executablePath || !playwright) {
  console.log("Skipped: this needs Chromium, and `npm ci` in tests/page.");
  process.exit(SKIPPED);
}

const scratch = mkdtempSync(path.join(tmpdir(), "highwater-"));
const browser = await playwright.chromium.launch({
  executablePath,
  args: [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ],
});
after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

const highwater = (...words) => execFileSync(process.env.HIGHWATER, words, { encoding: "utf8" });
const settle = (page) =>
  page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
const picture = async (page, id) => (await settle(page), page.$eval(`#${id} canvas`, (canvas) => canvas.toDataURL()));
const column = async (page, n) => (
  await settle(page),
  page.locator(`#table tbody td:nth-child(${n})`).allTextContents()
);

function pageTest(title, input, use) {
  test(title, async () => {
    const file = path.join(scratch, "report.html");
    highwater("report", path.join(data, input), "-o", file);
    const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
    const complaints = [];
    page.on("console", (message) => complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (request) => request.isNavigationRequest() || complaints.push(request.url()));
    await page.goto(pathToFileURL(file).href);
    await settle(page);
    await use(page);
    await settle(page);
    assert.deepEqual(complaints, []);
    assert.ok(await page.evaluate(() => document.documentElement.scrollHeight <= innerHeight), "fits the screen");
    await page.close();
  });
}

pageTest("the table agrees with the command, at the peak and at another step", "scan_mlp", async (page) => {
  assert.match(await page.textContent("h1"), /jit_step \(GPU, 1 device\) needs 265\.1KiB/);
  for (const step of [51, 50, 49]) {
    const { rows } = JSON.parse(
      highwater("peak", path.join(data, "scan_mlp"), "--by", "value", "--at", `${step}`, "--json"),
    );
    const labels = await column(page, 2);
    const sizes = await page.$$eval("#table tbody td:first-child", (cells) =>
      cells.map((cell) => cell.title.split(" ")[0]),
    );
    const shown = labels.map((label, i) => `${label} ${sizes[i].replaceAll(",", "")}`);
    assert.deepEqual(shown.sort(), rows.map((row) => `${row.label} ${row.bytes}`).sort());
    await page.press("#timeline canvas", "ArrowLeft");
  }
});

pageTest("hovering and clicking in the map shows the value in every view", "scan_mlp", async (page) => {
  const { x, y, width, height } = await page.locator("#map canvas").boundingBox();
  const before = await Promise.all(["timeline", "map", "flame"].map((id) => picture(page, id)));
  await page.mouse.move(x + width * 0.85, y + height * 0.8);
  assert.match(await page.textContent("#tooltip"), /loop_dynamic_update_slice_fusion\.3.*f32\[4,64,64\].*65,536 bytes/);
  await page.mouse.click(x + width * 0.85, y + height * 0.8);
  assert.match(await page.textContent("#value"), /f32\[4,64,64\].*workloads\.py:24.*tuple\.13/);
  await settle(page);
  assert.match(await page.textContent('#table [aria-selected="true"]'), /loop_dynamic_update_slice_fusion\.3/);
  for (const [i, id] of ["timeline", "map", "flame"].entries()) assert.notEqual(await picture(page, id), before[i], id);
});

pageTest("zooming, panning, coloring and dark mode redraw the map", "scan_mlp", async (page) => {
  const seen = [await picture(page, "map")];
  const actions = [
    () => page.hover("#map canvas").then(() => page.mouse.wheel(0, -200)),
    () => page.press("#map canvas", "ArrowRight"),
    () => page.selectOption('[aria-label="Color"]', "pass"),
    () => page.emulateMedia({ colorScheme: "dark" }),
  ];
  for (const action of actions) {
    await action();
    await settle(page);
    seen.push(await picture(page, "map"));
  }
  assert.equal(new Set(seen).size, seen.length);
});

pageTest("search and sorting work from the keyboard", "scan_mlp", async (page) => {
  await page.keyboard.press("/");
  await page.keyboard.type("workloads.py:23");
  assert.deepEqual([...new Set(await column(page, 4))], ["workloads.py:23"]);
  await page.keyboard.press("Enter");
  assert.match(await page.textContent("#value"), /workloads\.py:23/);
  await page.fill("#search", "");
  await page.getByRole("button", { name: "Value", exact: true }).press("Enter");
  const labels = await column(page, 2);
  assert.deepEqual(labels, labels.toSorted());
});

pageTest("names from a dump stay text", "odd_names", async (page) => {
  await page.fill("#search", "onerror");
  await page.keyboard.press("Enter");
  assert.match(await page.textContent("#value"), /script><img src=x onerror=alert\(1\)>/);
  assert.equal(await page.locator("img").count(), 0);
});

pageTest("a Poplar report shows its histogram, memory and cycles", "poplar/2017.txt", async (page) => {
  assert.match(await page.textContent("h1"), /tile 3 needs 2\.0 times/);
  const { x, y, width } = await page.locator("#histogram canvas").boundingBox();
  await page.mouse.move(x + width * 0.07, y + 60);
  assert.match(await page.textContent("#tooltip"), /63 tiles/);
  assert.match(await page.textContent("main"), /Tensor data.*pre-exchange9,00090\.0%/);
});

pageTest("every module and space of a folder can be chosen", "", async (page) => {
  const labels = await page.locator('[aria-label="Module"] option').allTextContents();
  assert.equal(labels.length, 12);
  for (const label of labels) {
    await page.selectOption('[aria-label="Module"]', label);
    await settle(page);
    assert.ok((await page.textContent("h1")).startsWith(label));
  }
  await page.selectOption('[aria-label="Module"]', "2026.txt");
  await page.selectOption('[aria-label="Space"]', { index: 1 });
  assert.deepEqual(await column(page, 2), ["offload"]);
});
