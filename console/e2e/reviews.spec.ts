import type { Page } from "@playwright/test";
import { expect, expectAccessible, type Server, test } from "./support";
import { button, call, ended, listed, run, steps } from "./support/runs";
import { changesSent, doubleClick, slowReplies } from "./support/slips";

const PICTURE =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 4"><circle cx="2" cy="2" r="1" fill="teal"/></svg>';
const choices = ["approve", "reject"];

const titleOn = (page: Page) => page.locator(".review-content h2");

/** The item is on show, and takes answers. */
async function ready(page: Page, title: string) {
  await expect(titleOn(page)).toHaveText(title);
  await expect(page.locator(".review-answer [aria-disabled=true]")).toHaveCount(0);
}

/** Files the items in this order, and returns their reviews. */
async function file(server: Server, queue: string, titles: string[], more = {}) {
  for (const [at, title] of titles.entries()) {
    await run(server, queue, steps({ Check: call(`review://${queue}`) }), [{ title, choices, ...more }]);
    await listed(server, `/v1/reviews?queue=${queue}`, at + 1);
  }
  return (await server.json("GET", `/v1/reviews?queue=${queue}`)).items as { id: string; execution: string }[];
}

test("each key answers one item and moves to the next", async ({ page, server }) => {
  await page.route("**/kettle.svg", (route) => route.fulfill({ contentType: "image/svg+xml", body: PICTURE }));
  const items = [
    {
      title: "Kettle",
      choices,
      images: [`${server.url}/kettle.svg`, `${server.url}/gone.png`],
      fields: { Note: "<b>new</b>" },
    },
    { title: "纯棉衬衫", choices, images: ["javascript:alert(1)"] },
    { title: "Lamp", choices },
  ];
  const ids: string[] = [];
  for (const item of items) {
    ids.push(...(await run(server, "keyed", steps({ Check: call("review://keyed") }), [item])));
    await listed(server, "/v1/reviews?queue=keyed", ids.length);
  }
  await page.goto("/#/reviews?queue=keyed");
  await expect(page.getByRole("img", { name: "Image 1" })).toHaveJSProperty("complete", true);
  await expect(page.getByText("This image could not be loaded")).toBeVisible();
  await expect(page.getByText("<b>new</b>", { exact: true })).toBeVisible();
  await expectAccessible(page, "reviews");

  await page.keyboard.press("j");
  await ready(page, "纯棉衬衫");
  await expect(page.locator('article img, a[href^="javascript"]')).toHaveCount(0);
  await page.keyboard.press("c");
  await page.keyboard.type("Only 1 photo\n2");
  await ready(page, "Lamp");
  await page.keyboard.down("1");
  await ready(page, "Kettle");
  await page.keyboard.down("1"); // Still held down, so it must not answer the next.
  await page.keyboard.press("2");
  await expect(page.getByText("Nothing to review")).toBeVisible();

  const outputs = await Promise.all(ids.map(async (id) => (await ended(server, id)).output));
  expect(outputs.map(({ choice }) => choice)).toEqual(["reject", "reject", "approve"]);
  expect(outputs[1].answers[0].comment).toBe("Only 1 photo");
});

test("claims and approvals bind their reviewers", async ({ page, server }) => {
  const [id] = await run(server, "twice", steps({ Check: call("review://twice?approvals=2") }));
  await page.goto("/#/reviews?queue=twice");
  const reviewer = page.getByLabel("Reviewing as");
  await reviewer.fill("ann");
  await button(page, "Claim").click();
  await expect(button(page, "Release")).toBeVisible();
  await reviewer.fill("bo");
  await expect(page.getByText("Claimed by ann")).toBeVisible();
  await expect(button(page, "approve")).toBeDisabled();
  await reviewer.fill("ann");
  await button(page, "approve").click();
  await expect(page.getByText("Nothing left for you")).toBeVisible();
  await reviewer.fill("bo");
  await expect(page.getByText("1 of 2 approvals")).toBeVisible();
  await button(page, "approve").click();
  expect((await ended(server, id)).output.answers).toMatchObject([{ reviewer: "ann" }, { reviewer: "bo" }]);
});

test("an item that ends while on show is not swapped for another, and one with no choices takes JSON", async ({
  page,
  server,
}) => {
  const definition = steps({ Check: call("review://free") });
  const [first] = await run(server, "free", definition, [{ title: "First" }]);
  await page.goto("/#/reviews?queue=free");
  await page.getByLabel("Result").fill("1");
  const [second] = await run(server, "free", definition, [{ title: "Second" }]);
  await server.json("POST", `/v1/executions/${first}/stop`);
  await expect(page.getByText("This review was cancelled")).toBeVisible();
  await button(page, "Go to the next").click();
  await button(page, "Discard").click();
  await ready(page, "Second");
  await page.getByLabel("Result").fill('{"brand": "Fenqora"}');
  await page.keyboard.press("Control+Enter");
  expect((await ended(server, second)).output).toEqual({ brand: "Fenqora" });
});

test("no second press decides an item unseen, and each that is ignored shows", async ({ page, server }) => {
  let sendPicture = () => {};
  const isSent = new Promise<void>((resolve) => (sendPicture = resolve));
  await page.route("**/slow.svg", async (route) => {
    await isSent;
    await route.fulfill({ contentType: "image/svg+xml", body: PICTURE });
  });
  await file(server, "doubled", ["A", "B", "C"]);
  const sent = changesSent(page, /answer$/);
  await page.goto("/#/reviews?queue=doubled");
  await ready(page, "A");
  await page.keyboard.press("2", { delay: 120 });
  await page.keyboard.press("2");
  await expect(page.getByText("Press ignored")).toBeVisible();
  await ready(page, "B");
  await doubleClick(button(page, "reject"));
  await expect(page.getByText("Press ignored")).toBeVisible();
  await ready(page, "C");
  expect(sent).toHaveLength(2);

  await file(server, "pictured", ["D"], { images: [`${server.url}/slow.svg`] });
  await page.goto("/#/reviews?queue=pictured");
  await expect(async () => {
    await page.keyboard.press("1");
    await expect(page.getByText("the pictures are still loading")).toBeVisible({ timeout: 100 });
  }).toPass({ intervals: [100] });
  sendPicture();
  await ready(page, "D");
  expect(sent).toHaveLength(2);
});

test("a colleague's answer leaves the comment, and typing is never taken for shortcuts", async ({ page, server }) => {
  const [first] = await file(server, "raced", ["A", "B", "C"]);
  const sent = changesSent(page, /answer$/);
  await page.goto("/#/reviews?queue=raced");
  await page.getByLabel("Comment").fill("so ");
  await server.json("POST", `/v1/reviews/${first?.id}/answer`, { reviewer: "bo", choice: "approve" });
  await expect(page.getByText("The answer of bo stands: approve.")).toBeVisible();
  await page.keyboard.type("just 1 photo for 2 items");
  await expect(page.getByLabel("Comment")).toHaveValue("so just 1 photo for 2 items");
  await expectAccessible(page, "review-ended");

  await page.keyboard.type("\nj");
  await button(page, "Keep it").click();
  await expect(page.getByRole("dialog")).toHaveCount(0); // Until then, the field behind it takes no keys.
  await page.getByLabel("Comment").fill("");
  await page.keyboard.press("Escape");
  await page.keyboard.press("Enter");
  await ready(page, "B");
  await page.keyboard.type("only 1 photo, just 2 items"); // As if the field had the focus.
  await expect(page.getByText("you seemed to be typing")).toBeVisible();
  await expect(titleOn(page)).toHaveText("B");
  expect(sent).toEqual([]);
});

test("an answer that lost says whose stands, also after its reviewer has moved on", async ({ page, server }) => {
  await file(server, "lost", ["A", "B", "C"]);
  await page.goto("/#/reviews?queue=lost");
  let reply = async () => {};
  await page.route(/answer$/, async (route) => {
    await server.json("POST", new URL(route.request().url()).pathname, { reviewer: "bo", choice: "approve" });
    await reply();
    await route.continue();
  });
  await button(page, "reject").click();
  await expect(page.getByRole("alert")).toContainText("Your answer was not taken. The answer of bo stands: approve.");
  await button(page, "Go to the next").click();

  await ready(page, "B");
  reply = () => ready(page, "C");
  await page.getByLabel("Comment").fill("Blurry");
  await page.keyboard.type("\n2");
  await expect(page.getByText("Sending…")).toBeVisible();
  await page.keyboard.press("j");
  await expect(page.getByRole("alert")).toHaveText(/^BYour answer was not taken. The answer of bo stands.*Blurry$/);
  await expectAccessible(page, "review-lost");
});

test("a slow reply takes no second answer, and its dialog stays", async ({ page, server }) => {
  const [first] = await file(server, "slowed", ["A", "B"]);
  const sent = changesSent(page, /answer$/);
  const release = await slowReplies(page, /answer$/);
  await page.goto("/#/reviews?queue=slowed");
  await button(page, "Fail the task…").click();
  await page.getByLabel("Error").fill("Unreadable");
  for (const _ of [1, 2, 3]) await page.keyboard.press("Enter", { delay: 300 });
  await expect(page.getByRole("dialog")).toBeVisible();
  await release();
  await ready(page, "B");
  expect(sent).toHaveLength(1);
  expect((await ended(server, first?.execution)).error).toBe("Unreadable");
});

test("two reviewers are led to different items", async ({ page, context, server }) => {
  await file(server, "shared", ["A", "B", "C"]);
  const other = await context.newPage();
  await Promise.all([page, other].map((each) => each.goto("/#/reviews?queue=shared")));
  const [mine, theirs] = await Promise.all([page, other].map((each) => titleOn(each).innerText()));
  expect([mine, theirs].sort()).toEqual(["A", "B"]);
  await button(page, "approve").click();
  await ready(page, "C");
  await button(page, "approve").click();
  await expect(page.getByText("Nothing left for you")).toBeVisible();
  await other.getByRole("link", { name: "Services" }).click();
  await ready(page, theirs ?? "");
});

test("on a tablet the choices are in view, and the keyboard reaches all of a long queue", async ({ page, server }) => {
  const fields = Object.fromEntries(Array.from({ length: 60 }, (_, at) => [`Field ${at}`, at]));
  await run(server, "long", steps({ Check: call("review://long") }), Array(51).fill({ choices, fields }));
  await listed(server, "/v1/reviews?queue=long&limit=100", 51);
  const { items } = await server.json("GET", "/v1/reviews?queue=long&limit=100");
  await page.setViewportSize({ width: 768, height: 1024 });
  await page.goto(`/#/reviews?queue=long&id=${items[49].id}`);
  await expect(button(page, "reject")).toBeInViewport({ ratio: 1 });
  await page.keyboard.press("End");
  await expect(page.getByText("Field 59")).toBeInViewport();
  await page.keyboard.press("j");
  await expect(page).toHaveURL(new RegExp(items[50].id));
});

test("a link's page answers once, in its reader's language", async ({ browser, server }) => {
  const [first] = await file(server, "linked", ["水壶"], { fields: { SKU: "A1" } });
  const { callback_url } = await server.json("GET", `/v1/reviews/${first?.id}`);
  const page = await browser.newPage({ locale: "zh-CN" });
  await page.goto(`${callback_url}/`);
  await page.getByLabel("你的姓名").fill("Li");
  await page.keyboard.press("Enter");
  await button(page, "reject").dblclick();
  await expect(page.getByText("你的答复已生效")).toBeVisible();
  await page.goto(callback_url);
  await expect(page.getByText("该步骤已有人答复")).toBeVisible();
  expect((await ended(server, first?.execution)).output.choice).toBe("reject");
  await page.close();
});
