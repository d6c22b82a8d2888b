import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect } from "@playwright/test";

const STEPWELL = join(import.meta.dirname, "../../../.venv/bin/stepwell");
const FUNCTIONS = join(import.meta.dirname, "functions.py");

export type Client = ReturnType<typeof clientOf>;
export type Server = Awaited<ReturnType<typeof startServer>>;

export function clientOf(url: string, key?: string) {
  const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};

  /** A string is sent as it is, and anything else as JSON. */
  async function text(method: string, path: string, content?: unknown) {
    const body = typeof content === "string" ? content : JSON.stringify(content);
    const response = await fetch(url + path, {
      method,
      body,
      headers: { ...headers, "content-type": "application/json" },
    });
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response.text();
  }

  const json = async (method: string, path: string, content?: unknown) => JSON.parse(await text(method, path, content));
  return { url, text, json };
}

/** A real `stepwell serve` on loopback, with a folder of its own. With `keys`, it asks for one. */
export async function startServer({ keys = false, functions = FUNCTIONS } = {}) {
  const data = mkdtempSync(join(tmpdir(), "stepwell-console-"));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const createKey = (role: string) =>
    execFileSync(STEPWELL, ["keys", "create", "--role", role, "--data", data], { stdio: "pipe" }).toString().trim();
  const key = keys ? createKey("admin") : undefined;
  const options = ["--port", `${port}`, "--data", data, "--functions", functions];
  const child = spawn(STEPWELL, ["serve", ...options, ...(keys ? ["--public-url", "http://stepwell.test"] : [])]);
  const exited = once(child, "exit");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log += text));
  const health = () =>
    fetch(`${url}/healthz`).then(
      ({ status }) => status,
      () => log,
    );
  await expect.poll(health, { timeout: 60_000, intervals: [100] }).toBe(200);

  return {
    ...clientOf(url, key),
    createKey,
    async stop() {
      child.kill("SIGKILL");
      await exited;
      rmSync(data, { recursive: true, force: true });
    },
  };
}

/** Below those that the system hands out, or any other socket could be given this one meanwhile. */
async function freePort(tries = 100): Promise<number> {
  const port = randomInt(20_000, 32_768);
  const listener = createServer().listen(port, "127.0.0.1");
  try {
    await once(listener, "listening");
  } catch (error) {
    if (tries === 1) throw error;
    return freePort(tries - 1);
  }
  await once(listener.close(), "close");
  return port;
}
