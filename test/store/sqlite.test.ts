import { execFile } from "node:child_process";
import { chmodSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import Sqlite from "better-sqlite3";
import { expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/store/open-store.js";
import { tempFolder } from "../support/hubs.js";
import { keys, opened, put } from "./support.js";

const newFile = () => join(tempFolder(), "store.db");

/** Runs `body` in a process of its own, after the shell has run `limits`, and gives what it prints. */
async function inProcess(body: string, path: string, limits = "true") {
  const script = `import { openStore } from "./src/store/open-store.ts";
    await (await openStore(":memory:")).close();
    const open = () => openStore(process.argv[1]);
    const put = (store, key, value) =>
      store.transaction(async (tx) => tx.write("INSERT INTO sources VALUES (?, '', '', ?)", [key, value])).then(() => "saved");
    ${body}`;
  const node = [process.execPath, "--import", "tsx", "--input-type=module", "-e", script, path];
  return (await promisify(execFile)("sh", ["-c", `${limits}; exec "$@"`, "sh", ...node])).stdout.trim();
}

test("a locked store is waited for, then named, and can be read all along", async () => {
  const path = newFile();
  const store = await opened(path);
  const other = new Sqlite(path);
  onTestFinished(() => void other.close());
  other.exec("BEGIN IMMEDIATE");
  const refused = store.transaction(async (tx) => put(tx, "refused"));
  expect(await keys(store)).toEqual([]);
  await expect(refused).rejects.toMatchObject({ code: "store_locked", message: expect.stringContaining(path) });

  const patient = store.transaction(async (tx) => put(tx, "patient"));
  setTimeout(() => other.exec("COMMIT"), 100);
  await patient;
  expect(await keys(store)).toEqual(["patient"]);
});

test("a full disk saves nothing of the work, and harms nothing else", async () => {
  const path = newFile();
  const body = `const store = await open();
    for (const [key, size] of [["before", 10], ["huge", 9e6], ["after", 10]]) {
      console.log(await put(store, key, "x".repeat(size)).catch((error) => error.code));
    }`;
  expect(await inProcess(body, path, "ulimit -f 4000")).toBe("saved\nstore_full\nsaved");
  expect(await keys(await opened(path))).toEqual(["after", "before"]);
});

test("a read-only store says so", async () => {
  const path = newFile();
  await (await openStore(path)).close();
  chmodSync(path, 0o444);
  chmodSync(dirname(path), 0o555);
  const body = `if (process.getuid() === 0) process.setuid("nobody");
    console.log(await open().then((store) => put(store, "a", "")).catch((error) => error.code));`;
  const printed = await inProcess(body, path).finally(() => chmodSync(dirname(path), 0o755));
  expect(printed).toBe("store_read_only");
});

test("a file that is not a store is refused and left as it was", async () => {
  const [text, foreign] = [newFile(), newFile()];
  writeFileSync(text, "shopping list\n".repeat(100));
  new Sqlite(foreign).exec("CREATE TABLE orders (id)").close();
  for (const path of [text, foreign]) {
    const before = readFileSync(path);
    await expect(openStore(path)).rejects.toMatchObject({ code: "store_unavailable" });
    expect(readFileSync(path)).toEqual(before);
  }
  await expect(openStore(dirname(text))).rejects.toMatchObject({ code: "store_unavailable" });
});
