import { expect, expectAccessible, test } from "./support";
import { chain } from "./support/editor";
import { button } from "./support/runs";

const INPUT = '{"shop":12345678901234567890,"rate":1.0}';

test("a schedule is made, edited beside a colleague, resumed, backfilled and deleted", async ({ page, server }) => {
  const path = "/v1/triggers/yearly";
  await server.json("PUT", "/v1/machines/stocktake", chain("Count"));
  await page.goto("/#/triggers");
  await button(page, "New trigger").click();
  await page.getByLabel("Name").fill("yearly");
  await page.keyboard.press("Enter");
  await page.getByLabel("Cron line").fill("0 2 1 6");
  await page.getByLabel("Workflow").fill("stocktake");
  await page.getByLabel("Input").fill(INPUT);
  await page.getByLabel("Priority").selectOption("Low");
  await button(page, "Save trigger").click();
  await expect(page.getByLabel("Cron line")).toHaveAttribute("aria-invalid", "true");
  await page.getByLabel("Cron line").fill("0 2 1 6 *");
  await button(page, "Save trigger").click();
  await expect(page.getByText(/^1 Jun 2\d{3},/)).toHaveCount(5);
  expect((await server.json("GET", path)).priority).toBe("low");

  await button(page, "Edit").click();
  await page.getByLabel("Time zone").fill("Asia/Shanghai");
  await page.getByRole("link", { name: "Services" }).click();
  await button(page, "Keep it").click();
  await expect(button(page, "Keep it")).toHaveCount(0);
  const theirs = `{"machine":"stocktake","input":${INPUT},"paused":true,"schedule":{"cron":"0 2 1 6 *"}}`;
  await server.json("PUT", path, theirs);
  await page.getByLabel("Time zone").press("Enter");
  await expect(page.getByText("paused: false → true")).toBeVisible();
  await expectAccessible(page, "trigger-form");
  await button(page, "Put my changes over theirs").click();
  await button(page, "Save trigger").click();
  await button(page, "Resume").click();
  await expect(page.getByText("Active", { exact: true })).toBeVisible();
  expect(await server.text("GET", path)).toContain(`"input":${INPUT}`);
  expect((await server.json("GET", path)).schedule).toEqual({ cron: "0 2 1 6 *", timezone: "Asia/Shanghai" });

  await button(page, "Backfill…").click();
  await page.getByLabel("From").fill("2020-01-01T00:00");
  await page.getByLabel("To", { exact: true }).fill("2023-01-01T00:00");
  await button(page, "Backfill").click();
  await expect(page.getByText("3 times are due")).toBeVisible();
  await page.getByRole("link", { name: "See its executions" }).click();
  await page.getByRole("link", { name: "yearly-20200531T180000Z" }).click();
  await page.getByRole("link", { name: "yearly", exact: true }).click();

  await button(page, "Delete…").click();
  await button(page, "Delete").click();
  await expect(page.getByRole("heading", { name: "Triggers", exact: true })).toBeVisible();
  await expect(server.text("GET", path)).rejects.toThrow("404");
});

test("a failing trigger needs attention, and says why", async ({ page, server }) => {
  await server.json("PUT", "/v1/machines/retired", chain("A"));
  await server.json("PUT", "/v1/triggers/orphan", { machine: "retired", schedule: { cron: "@yearly" } });
  await server.text("DELETE", "/v1/machines/retired");
  await server.json("PUT", "/v1/machines/remaining", chain("A"));
  await server.json("POST", "/v1/triggers/orphan/backfill", {
    from: "2020-01-01T00:00:00Z",
    to: "2020-01-02T00:00:00Z",
  });
  await expect.poll(async () => (await server.json("GET", "/v1/triggers/orphan")).state.error).toContain("retired");
  await page.goto("/");
  await page.getByRole("link", { name: /A trigger is failing.*orphan/ }).click();
  await expect(page.getByRole("alert")).toContainText("retired");
  await expectAccessible(page, "trigger");
  await server.text("DELETE", "/v1/triggers/orphan");
});
