import { expect, test } from "vitest";
import { scriptedModel } from "../../src/testing/index.js";
import { serveHub } from "../server/support.js";
import { describeStores } from "../support/stores.js";
import { openOffice } from "./who-support.js";

const RULE = "Quote prices in euros.";

describeStores("a reviewer's lessons", ({ newStore }) => {
  async function office(drawn = {}) {
    const reply = JSON.stringify({ lessons: [{ rule: RULE, repeats: 0, contradicts: [], ...drawn }] });
    const model = scriptedModel([reply, reply]);
    const { hub, ask } = await openOffice({ store: newStore(), model, lessons: { requireAcceptance: true } });
    const { admin, as } = await serveHub(hub);
    /** Gives feedback, and then the lesson that it went into, as that reviewer has it. */
    const feedback = async (person: string) => {
      const reviewer = await as(person, "reviewer");
      const { id } = await ask({ kind: "quote", learn: true });
      await reviewer.post(`/v1/questions/${id}/answers`, { outcome: "rejected", text: "Our prices are in euros" });
      await hub.idle();
      const [lesson] = (await reviewer.get("/v1/lessons")).body.items;
      const path = `/v1/lessons/${lesson.id}`;
      const change = async (verb: string) =>
        (await (verb === "edit" ? reviewer.send("PATCH", path, { text: "Pay." }) : reviewer.post(`${path}/${verb}`)))
          .status;
      return { lesson, path, change };
    };
    return { hub, admin, feedback };
  }

  test("do not include an admin's, into which their feedback was merged", async () => {
    const { hub, admin, feedback } = await office({ repeats: 1 });
    const { id } = (await admin.post("/v1/lessons", { text: RULE })).body;
    const { lesson, change } = await feedback("p1");
    expect(lesson).toMatchObject({ id, mayChange: false });
    expect([await change("edit"), await change("retire")]).toEqual([403, 403]);
    expect(await hub.lessons.get(id)).toMatchObject({ text: RULE, status: "active" });
  });

  test("are theirs to change, whoever repeats them, until an admin has", async () => {
    const { hub, admin, feedback } = await office();
    const { lesson, path, change } = await feedback("p1");
    expect(await (await feedback("p2")).change("edit")).toBe(403);
    expect([await change("edit"), await change("retire"), await change("restore")]).toEqual([200, 200, 200]);
    await admin.post(`${path}/retire`);
    expect([await change("retire"), await change("restore"), await change("edit")]).toEqual([403, 403, 403]);
    expect((await hub.lessons.get(lesson.id)).status).toBe("retired");
  });

  test("cannot be brought back once an admin has discarded the proposal", async () => {
    const { admin, feedback } = await office();
    const { path, change } = await feedback("p1");
    await admin.post(`${path}/retire`);
    expect([await change("restore"), await change("accept")]).toEqual([403, 403]);
    expect((await admin.post(`${path}/restore`)).body.status).toBe("active");
  });

  test("cannot be accepted by them in the place of someone else's", async () => {
    const { admin, feedback } = await office({ contradicts: [1] });
    await admin.post("/v1/lessons", { text: "Quote prices in dollars.", kind: "quote" });
    expect(await (await feedback("p1")).change("accept")).toBe(403);
  });
});
