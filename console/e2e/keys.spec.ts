import { expect, expectAccessible, test } from "./support";
import { EditorPage } from "./support/editor";
import { button, call, eachItem, ended, run, steps } from "./support/runs";
import { changesSent } from "./support/slips";

test("a key's holder gets its event, and one that was superseded runs only by force", async ({ page, server }) => {
  const Paid = call("event://paid", { Parameters: { "key.$": "$.order" } });
  const Concurrency = { "Key.$": "$.sku", WhenBusy: "latest" };
  await server.json("PUT", "/v1/machines/keyed", steps({ Paid }, { Concurrency }));
  const start = async (order: string) =>
    (await server.json("POST", "/v1/machines/keyed/executions", `{"input":{"sku":"<b>A1</b>","order":${order}}}`)).id;
  const holder = await start("12345678901234567890");
  await expect
    .poll(async () => (await server.json("GET", `/v1/executions/${holder}`)).waiting[0]?.reason)
    .toBe("event");
  const [dropped, newest] = [await start("2"), await start("3")];
  await ended(server, dropped);

  await page.goto(`/#/executions/${dropped}`);
  await expect(page.getByTestId("status")).toHaveText("Superseded");
  await expect(page.getByText("<b>A1</b>", { exact: true })).toBeVisible();
  await page.getByRole("link", { name: "Open the one that took its place" }).click();
  await expect(page).toHaveURL(new RegExp(newest));
  await page.getByRole("link", { name: "Open the execution that holds the key" }).click();
  await button(page, "Send an event…").click();
  await expect(page.getByLabel("Key", { exact: true })).toHaveValue("12345678901234567890");
  await expect(page.getByLabel("Payload")).toBeFocused();
  await page.getByLabel("Payload").fill('{"total": 189}');
  await button(page, "Send").click();
  expect((await ended(server, holder)).output).toEqual({ total: 189 });

  const sent = changesSent(page, /redrive/);
  await page.goto(`/#/executions/${dropped}`);
  await button(page, "Redrive").click();
  await expect(page.getByRole("dialog").getByRole("link", { name: newest })).toBeVisible();
  await expect(button(page, "Redrive all the same")).toBeDisabled();
  await expectAccessible(page, "force");
  await page.getByLabel("Run it all the same").check();
  await button(page, "Redrive all the same").click();
  await expect(page.getByTestId("status")).toHaveText("Running");
  expect(sent).toEqual([{}, { force: true }]);
});

test("a batch and a Map say how many succeeded, and a bulk action forces only if told to", async ({ page, server }) => {
  const Each = eachItem({ Read: { Type: "Pass", InputPath: "$.sku" } }, { ItemsPath: "$.items" });
  const fields = { Labels: { batch: "march" }, Concurrency: { "Key.$": "$.id" } };
  const items = [{ sku: 1 }, { sku: 2 }];
  const ids = await run(server, "loaded", steps({ Each }, fields), [{ id: 1 }, { id: 1, items }, { id: 2, items }]);
  for (const id of ids) await ended(server, id);
  await page.goto(`/#/executions/${ids[1]}`);
  await expect(page.getByText("2 of 2 succeeded")).toBeVisible();

  await page.goto("/#/executions?label=batch:march");
  await button(page, "1 failed").click();
  await expect(page.getByRole("row")).toHaveCount(2);
  await expect(page.getByText("2 of 3 succeeded")).toBeVisible();
  await button(page, "Act on all…").click();
  await expect(page.getByLabel("whose key has a newer start")).not.toBeChecked();
  await page.getByLabel("whose key has a newer start").check();
  await button(page, "Redrive: 1 execution").click();
  await expect(page.getByRole("table", { name: "Each execution" }).getByText("Done")).toBeVisible();
});

test("the editor writes Concurrency, an event's key and a record's key", async ({ page, server }) => {
  const editor = await EditorPage.open(page, server, steps({ Publish: call("kafka://broker:9092/old?key=$.sku") }));
  await editor.button("Run one at a time for each key").click();
  await editor.fill({ Key: "$.sku", Version: "{% $states.input.revision %}" });
  await editor.field("When the key is taken").selectOption("latest");
  await editor.state("Publish").click();
  await editor.fill({ Topic: "products" });
  await expect(editor.field("Record's key")).toHaveValue("$.sku");
  await editor.fill({ "Record's key": "$.id" });
  await editor.palette("Event").click();
  await editor.fill({ Event: "indexed", Key: "$.sku" });
  const { Concurrency, States } = await editor.publish();
  expect(Concurrency).toEqual({ "Key.$": "$.sku", Version: "{% $states.input.revision %}", WhenBusy: "latest" });
  expect(States.Publish.Resource).toBe("kafka://broker:9092/products?key=$.id");
  expect(States.Event).toEqual(call("event://indexed", { Parameters: { "key.$": "$.sku" }, End: true }));
});
