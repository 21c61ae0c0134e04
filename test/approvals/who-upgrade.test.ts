import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PassThrough } from "node:stream";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { exportStore } from "../../src/operations/export.js";
import { importStore } from "../../src/operations/import.js";
import { serveHub } from "../server/support.js";
import { opened } from "../store/support.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { APPROVE, openOffice, PAYMENT } from "./who-support.js";

/** An export of format 1, which took an address for a person of its own, and kept no authors of lessons. */
async function oldExport(hub, edit: (lines: string) => string) {
  const stream = new PassThrough();
  const [exported] = await Promise.all([
    text(stream),
    exportStore(partsOf(hub).foundation.store, stream).then(() => stream.end()),
  ]);
  const [header, ...rest] = exported.trim().split("\n");
  const rows = rest.filter((line) => /^{"table":"\w+","row"/.test(line) && !line.includes('"table":"lesson_authors"'));
  const serials = rest.filter((line) => line.includes('"lastSerial"'));
  const path = join(tempFolder(), "old.jsonl");
  const lines = [header.replace(/"format":\d+/, '"format":1'), ...rows, ...serials, `{"end":${rows.length}}`];
  writeFileSync(path, edit(lines.join("\n")));
  return path;
}

describeStores("rows of format 1", ({ newStore }) => {
  test("keep questions and tokens that name an address, and lessons' authors, and revive no dead token", async () => {
    const { hub: old } = await openOffice();
    const question = await old.ask({ ...PAYMENT, to: "stand-in-one" });
    const { as } = await serveHub(old);
    const [byAddress, outlived] = [await as("stand-in-one", "reviewer"), await as("stand-in-two", "reviewer")];
    await old.people.deactivate("p2");
    const own = await old.lessons.add({ text: "Be brief.", by: "p1" });
    const discarded = await old.lessons.add({ text: "Cite a source.", by: "p1" });
    await old.lessons.retire(discarded.id, { by: "admin" });
    const path = await oldExport(old, (lines) =>
      lines.replaceAll("stand-in-one", "P1@example.com").replaceAll("stand-in-two", "p2"),
    );

    const store = newStore();
    await importStore(await opened(store), path);
    const hub = await openHub({ store });
    const { withToken } = await serveHub(hub);
    const p1 = withToken(byAddress.token);
    expect((await p1.get("/v1/questions")).body.items).toMatchObject([{ id: question.id }]);
    expect((await p1.post(`/v1/questions/${question.id}/answers`, APPROVE)).body.question.decision.by).toBe("p1");
    expect((await p1.post(`/v1/lessons/${own.id}/retire`)).status).toBe(200);
    expect((await p1.post(`/v1/lessons/${discarded.id}/restore`)).status).toBe(403);
    await hub.people.put({ id: "p2", active: true });
    expect((await withToken(outlived.token).get("/v1/me")).status).toBe(401);
  });
});
