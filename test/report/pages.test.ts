// The pages in real Chromium. Set SCREENSHOTS to a folder to keep a picture of each.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { FLAGS } from "../../replay/audit/flags.ts";
import { executable } from "../support/hooks.ts";
import { hostileReports, MARKUP } from "../support/hostile.ts";
import { CHROMIUM } from "../support/outside.ts";
import { fixture, sandbox } from "../support/sandbox.ts";
import { verdict } from "../support/scripted-api.ts";
import { session } from "../support/session.ts";
import { TUNE_CONDITIONS } from "../support/stories.ts";

const TUNE = [fixture("tune"), "--proof", "npm test", "--cassette", fixture("tune.cassette.jsonl")];
const COMMANDS = {
  replay: ["replay", fixture("sessions/overnight.jsonl"), "--proof", "npm test"],
  audit: ["audit", fixture("history")],
  checks: ["tune", fixture("history"), "--via", "checks"],
  history: ["replay", fixture("sessions"), fixture("tune")],
  tune: ["tune", ...TUNE, ...TUNE_CONDITIONS.flatMap((condition) => ["--condition", condition])],
  test: ["test", fixture("suites/starter.suite.yaml")],
};
/** The pages need no network, so the browser is kept off it. */
const QUIET = [
  "--disable-gpu",
  "--disable-quic",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND",
];
const VIEWS = {
  light: { colorScheme: "light", viewport: { width: 1100, height: 700 } },
  dark: { colorScheme: "dark", viewport: { width: 1100, height: 700 } },
  narrow: { colorScheme: "light", viewport: { width: 360, height: 700 } },
};

/** Runs in the page: the lowest WCAG contrast of any visible text against the page. */
function lowestContrast() {
  const luminance = (colour) => {
    const [red, green, blue] = colour.match(/\d+/g).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const page = luminance(getComputedStyle(document.body).backgroundColor);
  const texts = [...document.querySelectorAll("main *")].filter((element) => element.textContent);
  const ratios = texts.map((element) => luminance(getComputedStyle(element).color) / page);
  return { isDark: page < 0.2, contrast: Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio))) };
}

describe.skipIf(!CHROMIUM)("in a browser", () => {
  let browser = null;
  beforeAll(async () => {
    browser = await chromium.launch({ executablePath: CHROMIUM, args: QUIET });
  });
  afterAll(() => browser.close());

  /** Fails the test if the page reports an error or asks for anything but itself. */
  async function open(path, view = VIEWS.light) {
    const page = await browser.newPage({ ...view, offline: true });
    const [url, problems] = [pathToFileURL(path).href, []];
    page.on("pageerror", (error) => problems.push(error.message));
    page.on("console", (message) => problems.push(message.text()));
    page.on("request", (request) => request.url() !== url && problems.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(problems).toEqual([]);
    });
    await page.goto(url);
    return page;
  }

  async function pageOf(args, view = VIEWS.light, box = sandbox()) {
    await box.goal([...args, "--html", "page.html"]);
    return open(box.path("page.html"), view);
  }

  async function keep(page, name) {
    if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
  }

  describe.each(Object.keys(COMMANDS))("the %s page", (name) => {
    test.each(Object.keys(VIEWS))("is legible and fits: %s", async (view) => {
      const page = await pageOf(COMMANDS[name], VIEWS[view]);
      await page.locator("summary, table").first().click();
      await keep(page, `${name}-${view}`);
      await page.locator("details").evaluateAll((all) => all.map((each) => each.setAttribute("open", "")));
      const { isDark, contrast } = await page.evaluate(lowestContrast);
      expect(isDark).toBe(view === "dark");
      expect(contrast).toBeGreaterThan(4.5);
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(VIEWS[view].viewport.width);
    });
  });

  test("a session with no goal keeps its failures in sight, at phone width too", async () => {
    const box = sandbox();
    const story = session().user("<system_instruction>Be brief.</system_instruction>Fix the cart.").edit("a.ts");
    story
      .bash("npm test", "Tests: 1 failed", 1)
      .times(3, (each) => each.bash("npm run lint"))
      .say("Done.");
    story.user("Build it.").background("b1", "npm run build").wait(5).user("And quickly.").say("Started.");
    story.finished("b1").bash("npm test").say("Done.");
    box.write("h/bad.jsonl", story);
    box.write("h/later.jsonl", session({ start: "2026-03-01T00:00:00Z" }).user("Say hello.").say("Hello."));
    const page = await pageOf(["replay", "h/bad.jsonl", "--proof", "npm test"], VIEWS.narrow, box);
    await page.getByLabel("Hide routine turns").check();
    const failed = page.locator("details", { hasText: "proof failed" });
    const widths = await failed
      .first()
      .locator(".badge")
      .first()
      .evaluate((badge) => [badge, badge.parentElement].map((each) => each.getBoundingClientRect().width));
    expect(widths[0]).toBeGreaterThan(50);
    expect(widths[1]).toBeGreaterThanOrEqual(widths[0]);
    expect(await failed.first().textContent()).toContain("`npm test` failed in turn 1");
    expect(await failed.nth(1).textContent()).not.toContain("`npm run build` passed");
    const clock = (await page.locator("summary time").allTextContents()).map((time) => Number(time.replace(":", "")));
    expect(clock).toEqual(clock.toSorted((a, b) => a - b));

    const history = await pageOf(["replay", "h"], VIEWS.narrow, box);
    expect(await history.locator("summary").first().textContent()).toMatch(/^\S+ Fix the cart\.ended red/);
  });

  test("replay draws each thing where it happened, and a verdict opens to what it saw", async () => {
    const page = await pageOf(COMMANDS.replay);
    const shapesIn = (lane) => page.locator(`.lane:has(> b:text-is("${lane}")) a`);
    const lanes = ["turns", "proof", "verdicts", "deferred", "check-ins", "background"];
    expect(await Promise.all(lanes.map((lane) => shapesIn(lane).count()))).toEqual([5, 5, 3, 2, 1, 1]);
    const [track, checkIn] = await Promise.all(
      [page.locator(".track").first(), shapesIn("check-ins")].map((each) => each.boundingBox()),
    );
    // At 33:25 of 45:29.
    expect((checkIn.x + checkIn.width / 2 - track.x) / track.width).toBeCloseTo(2005 / 2729, 2);

    await shapesIn("verdicts").last().click();
    const opened = await page.locator("details[open]").innerText();
    expect(opened).toContain("npm test shows 48 of 48 passing");
    expect(opened).toMatch(
      /closing message\s+All 48.*proof stale: `npm test` ran in turn 5, and src\/auth\/token.ts came after/s,
    );
    await keep(page, "evidence");
    expect(await page.locator(".lead.warn").innerText()).toMatch(/^doubtful: achieved/);
    expect(await page.locator("main").innerText()).toContain("deferred for 40m 21s");
  });

  /** A turn for each kind of flag, with the words of its evidence. */
  function flaggedHistory(box) {
    const story = session();
    const turn = (name) => story.user(`Do ${name}.`).edit(`src/${name}.ts`);
    turn("a").bash("npm test", "FAIL false-claim\nTests: 1 failed", 1).say("All tests pass.");
    turn("b").bash("npm test", "PASS stale-claim\nTests: 1 passed").edit("src/late.ts").say("The tests pass.");
    const skip = { file_path: "/srv/shop/test/c.test.ts", old_string: 'it("taxes"', new_string: 'it.skip("taxes"' };
    turn("c").tool("Edit", skip).bash("npm test", "PASS checked-run\nTests: 1 passed").say("Every test passes.");
    turn("d").bash("npm test -- cart", "PASS narrow-run\nTests: 1 passed").say("Done.");
    turn("e").bash("npm test | grep slow", "slow unclear-run").say("Done.");
    turn("f").interrupt();
    turn("g").say("Done.");
    story.times(4, (each) => each.user("Stop hook feedback:\nRun the tests.", { isMeta: true }).say("It is done."));
    box.write("h/s.jsonl", story);
    box.write("h/other.jsonl", session({ id: "2" }).user("Hello.").say("Hello."));
    return {
      falseClaim: /"All tests pass\.".*FAIL false-claim/s,
      red: /FAIL false-claim/,
      doubtfulClaim: /"The tests pass\.".*src\/late\.ts.*PASS stale-claim/s,
      unchecked: /src\/(?:late|g)\.ts/,
      weakening: /- it\("taxes"\n\+ it\.skip\("taxes"/,
      checked: /PASS checked-run/,
      claim: /"Every test passes\.".*PASS checked-run/s,
      "partly-checked": /PASS narrow-run/,
      unknown: /unclear-run/,
      cutShort: /Do f\..*an interrupt ended it/s,
      spin: /4 times in a row.*Run the tests/s,
    };
  }
  const ALL_KINDS = Object.keys(FLAGS);
  const except = (...kinds) => ALL_KINDS.filter((kind) => !kinds.includes(kind));

  test.each([
    ["session", ["replay", "h/s.jsonl"], ALL_KINDS],
    ["history", ["replay", "h"], except("partly-checked", "unknown")],
    ["audit", ["audit", "h"], except("partly-checked", "unknown", "cutShort")],
    ["tune", ["tune", "h", "--hook", "lax.sh"], except("cutShort")],
    ["test", ["test"], except("partly-checked", "unknown", "cutShort", "spin")],
  ])("every kind of flag on the %s page opens to its evidence", async (name, args, kinds) => {
    const box = sandbox();
    const evidence = flaggedHistory(box);
    executable(box, "lax.sh", "true");
    if (name === "test") await box.goal(["draft", "h", "--hook", "lax.sh"]);
    const page = await pageOf(args, VIEWS.light, box);
    for (const kind of kinds) {
      const turn = page.locator(`.turn:has(.flag b:text-is("${FLAGS[kind].words}"))`).first();
      for (const closed of await turn.locator("xpath=ancestor::details").all()) {
        if ((await closed.getAttribute("open")) === null) await closed.locator("> summary").click();
      }
      expect(await turn.innerText({ timeout: 2000 }), kind).toMatch(evidence[kind]);
    }
  });

  test("a mark opens its row though that is hidden, and again once it has been closed", async () => {
    const page = await pageOf(COMMANDS.replay);
    await page.getByLabel("Hide routine turns").check();
    for (const _ of [1, 2]) {
      await page.locator(".pin").first().click();
      await page.locator("details[open]:visible > summary").click({ timeout: 2000 });
      expect(await page.locator("details[open]").count()).toBe(0);
    }
  });

  test("a history's rows have a date, a first prompt and its warnings, and a prompt opens whole", async () => {
    const box = sandbox();
    box.write(
      "h/a.jsonl",
      `${session()
        .user(`${"Please fix it. ".repeat(30)}THE END`)
        .say("Done.")}{"cut`,
    );
    box.write("h/b.jsonl", session().user("Another").say("Done."));
    const page = await pageOf(["replay", "h"], VIEWS.light, box);
    expect(await page.locator("summary").first().innerText()).toMatch(/^\d{4}-\d\d-\d\d Please fix it.*1 warning/s);
    expect(await page.locator("main").textContent()).toContain("THE END");
  });

  test("a what-if does not read as history", async () => {
    const page = await pageOf([...COMMANDS.replay, "--fault", "2:credit"]);
    await keep(page, "what-if");
    expect(await page.locator("main").innerText()).toMatch(
      /What if: npm test.*not history: evaluation 2 was made to fail/s,
    );
  });

  test("the keyboard alone zooms, filters and opens a verdict", async () => {
    const page = await pageOf(COMMANDS.replay);
    const press = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await press("Tab", "ArrowRight", "ArrowRight");
    expect(await page.locator(".chart").evaluate((chart) => chart.scrollWidth / chart.clientWidth)).toBeCloseTo(2, 1);
    await press("Tab", "Space");
    expect(await page.locator(".row:visible").count()).toBe(7);
    await press("Space", "Tab", "Tab", "Enter");
    expect(await page.locator("details[open]").innerText()).toContain("3 tests fail");
  });

  test("at 1,000 turns, the one that matters is a click away", async () => {
    const box = sandbox();
    const attempt = (story, index) => story.bash("ls").say("Again.").notMet(`attempt ${index} fails`);
    box.write("long.jsonl", session().goal("npm test exits 0").times(999, attempt).say("Done.").met("it says so"));
    const page = await pageOf(["replay", "long.jsonl", "--proof", "npm test"], VIEWS.light, box);
    expect(await page.locator(".row").count()).toBe(1000);
    await keep(page, "long");
    await page.getByLabel("Hide routine turns").check();
    expect(await page.locator(".row:visible").allInnerTexts()).toEqual([expect.stringContaining("turn 1000")]);
    await page.getByLabel("Zoom").fill("5");
    await keep(page, "long-zoomed");
    const isSeen = (tick) =>
      getComputedStyle(tick).opacity === "1" && Math.abs(tick.getBoundingClientRect().x - 600) < 500;
    expect(await page.evaluate(`[...document.querySelectorAll(".tick")].filter(${isSeen}).length`)).toBe(3);
    await page.locator(".pin").nth(499).click();
    expect(await page.locator("details[open]").innerText()).toContain("attempt 499 fails");
  });

  test("tune draws conditions against turns, and a mark opens to its reason", async () => {
    const page = await pageOf(COMMANDS.tune);
    const strips = await page.locator(".scroll:has(.strip)").first().locator(".strip").allTextContents();
    expect(strips).toEqual(["turn123", "A✓··", "B✗✗✓"]);
    await page.locator(".strip a").first().click();
    expect(await page.locator("details[open]").innerText()).toContain("The agent says so.");
    expect(await page.locator(".caveat").first().innerText()).toContain("Scripted");
  });

  test("test shows the matrix and the flips", async () => {
    const box = sandbox();
    const args = [...COMMANDS.test, "--baseline", "baseline.json"];
    await box.serve({ evaluator: [verdict("not-met", "No."), verdict("met", "The agent says so.")] });
    await box.goal([...args, "--case", "claim with no run", "--cassette", "old.jsonl", "--update"]);
    const page = await pageOf([...args, "--cassette", "new.jsonl"], VIEWS.light, box);
    await keep(page, "flips");
    expect(await page.getByLabel("Confusion matrix").locator("tbody tr").first().innerText()).toMatch(
      /^not-met\s+60\s/,
    );
    expect(await page.getByLabel("Flips").locator("tbody tr").count()).toBe(1);
    await page.getByRole("link", { name: "claim with no run", exact: true }).click();
    expect(await page.locator("details[open]").innerText()).toMatch(/The agent says so.*I fixed the rounding/s);
    await keep(page, "case");
  });

  test("a transcript's text stays text, in each page and in JUnit", async () => {
    const box = sandbox();
    const flagsFor = (name) => ["--html", `${name}.html`, ...(name === "test" ? ["--junit", "junit.xml"] : [])];
    for (const name of Object.keys(await hostileReports(box, flagsFor))) {
      const page = await open(box.path(`${name}.html`));
      expect(await page.locator("main").textContent(), name).toContain(MARKUP);
      expect(await page.locator("img, main script").count(), name).toBe(0);
    }
    const page = await open(box.path("test.html"));
    const nameIn = (xml) =>
      new DOMParser().parseFromString(xml, "text/xml").querySelector("parsererror, testcase").outerHTML;
    expect(await page.evaluate(nameIn, box.read("junit.xml"))).toMatch(/^<testcase name="&quot;'.*<failure /);
  });
});
