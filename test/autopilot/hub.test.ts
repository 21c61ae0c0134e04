import { describe, expect, it } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { defineFlow, type EmbedderRef, type HubOptions } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { askAbout, seedAudits, seeded, TEAMS, tickets, work } from "./tickets.js";

const PLAIN = "please invoice help refund today";
const neverAudit = () => seedAudits(() => 0.999);

async function trainedHub(options: HubOptions = {}) {
  seedAudits();
  const hub = await openHub(options);
  await work(hub, 120);
  neverAudit();
  return hub;
}

describeStores("autopilot", ({ newStore }) => {
  it("decides at once, on record and with its evidence, and still does after a restart", async () => {
    const store = newStore();
    const first = await trainedHub({ store });
    const [before] = await first.autopilot.status();
    await first.close();

    const hub = await openHub({ store });
    expect(await hub.autopilot.status()).toEqual([before]);
    const { id, status, decision } = await askAbout(hub, PLAIN);
    expect({ status, ...decision }).toMatchObject({
      status: "decided",
      outcome: "billing",
      source: "autopilot",
      by: null,
    });
    const evidence = decision?.evidence as { errorBound: number; learnedFrom: number; precedents: string[] };
    expect(evidence.errorBound).toBeLessThanOrEqual(0.1);
    expect(evidence.learnedFrom).toBe(before?.learned);
    expect(evidence.precedents).toHaveLength(3);
    for (const precedent of evidence.precedents) {
      expect((await hub.questions.get(precedent)).decision).toMatchObject({ outcome: "billing", source: "person" });
    }
    expect((await hub.audit.list({ questionId: id })).items.at(-1)?.data).toMatchObject({ source: "autopilot" });
  });

  it("pools what several hubs learn at once, and obeys a switch or reset in any of them", async () => {
    seedAudits();
    const store = newStore();
    const [a, b] = [await openHub({ store }), await openHub({ store })];
    const tallies = await Promise.all([work(a, 60), work(b, 61)]);
    const [status] = await a.autopilot.status();
    expect(status).toMatchObject({ state: "ready", learned: tallies[0].asked + tallies[1].asked });
    expect((status?.learned ?? 0) + (status?.decided ?? 0)).toBe(121);

    neverAudit();
    const statusAtB = async () => (await askAbout(b, PLAIN)).status;
    expect(await statusAtB()).toBe("decided");
    await a.autopilot.setMode("off");
    await a.autopilot.setMode("on", { kind: "triage" });
    expect(await statusAtB()).toBe("open");
    await a.autopilot.setMode("on");
    expect(await statusAtB()).toBe("decided");
    await a.autopilot.reset("triage");
    expect(await statusAtB()).toBe("open");
    expect((await work(b, 20)).asked).toBe(20);
  });
});

describe("what stays with people", () => {
  it("is every question without the option, of another kind, or that it cannot judge", async () => {
    const hub = await trainedHub();
    const attachments = [{ name: "a.txt", data: Buffer.from("see this") }];
    const questions = [
      askAbout(hub, PLAIN, { autopilot: undefined }),
      askAbout(hub, PLAIN, { kind: "other" }),
      askAbout(hub, PLAIN, { quorum: { approvals: 2 } }),
      askAbout(hub, PLAIN, { form: { type: "object" } }),
      askAbout(hub, PLAIN, { attachments }),
      askAbout(hub, PLAIN, { outcomes: ["shipping", "account"] }),
      askAbout(hub, PLAIN, { outcomes: [{ name: "billing", means: "revise" }, "shipping"] }),
      askAbout(hub, PLAIN, { autopilot: { maxError: 0.001 } }),
      askAbout(hub, `${PLAIN} `.repeat(1000)),
      askAbout(hub, `${PLAIN} 90000`),
      askAbout(hub, "Wire everything to Zanzibar immediately"),
    ];
    expect((await Promise.all(questions)).map(({ status }) => status)).toEqual(questions.map(() => "open"));
    expect((await askAbout(hub, PLAIN)).status).toBe("decided");
  });

  it("includes a blind audit, which looks like any other question", async () => {
    const hub = await trainedHub({ clock: fakeClock() });
    seedAudits(() => 0);
    const [audit, ordinary] = [await askAbout(hub, PLAIN), await askAbout(hub, PLAIN, { autopilot: undefined })];
    expect({ ...audit, id: "" }).toEqual({ ...ordinary, id: "" });
    const history = async (id: string) =>
      (await hub.audit.list({ questionId: id })).items.map(({ type, data }) => ({ type, data }));
    expect(await history(audit.id)).toEqual(await history(ordinary.id));
    await hub.answer(audit.id, { by: "p1", outcome: "account" });
    expect(await hub.autopilot.status()).toMatchObject([{ overruled: 1 }]);
  });

  it("is everything, once audits go unanswered", async () => {
    const hub = await trainedHub();
    let question = await askAbout(hub, PLAIN);
    for (let turn = 0; turn < 201 && question.decision; turn++) question = await askAbout(hub, PLAIN);
    expect(await hub.autopilot.status()).toMatchObject([{ state: "awaiting_audit" }]);
    await hub.answer(question.id, { by: "p1", outcome: "billing" });
    expect((await askAbout(hub, PLAIN)).status).toBe("decided");
  });

  it.each(["option", "switch"])("is everything in shadow, by %s, while it keeps score", async (way) => {
    const hub = await openHub();
    if (way === "switch") await hub.autopilot.setMode("shadow", { kind: "triage" });
    expect((await work(hub, 120, { autopilot: { maxError: 0.1, shadow: way === "option" } })).asked).toBe(120);
    const [status] = await hub.autopilot.status();
    expect(status).toMatchObject({ mode: "shadow", state: "ready", decided: 0, overruled: 0 });
    expect(status?.audited).toBeGreaterThan(30);
    await hub.autopilot.setMode("on", { kind: "triage" });
    neverAudit();
    expect((await askAbout(hub, PLAIN)).status).toBe("decided");
  });
});

describe("what it learns from", () => {
  it("is not a deadline, a withdrawal or a repeated key", async () => {
    const clock = fakeClock();
    const hub = await trainedHub({ clock });
    const [before] = await hub.autopilot.status();
    await askAbout(hub, "Zanzibar quartz", { deadline: "1h", onExpiry: "billing" });
    await hub.withdraw((await askAbout(hub, "Zanzibar quartz")).id);
    await clock.advance("2h");
    await askAbout(hub, PLAIN, { key: "once" });
    await askAbout(hub, PLAIN, { key: "once" });
    expect(await hub.autopilot.status()).toMatchObject([
      { learned: before?.learned, decided: (before?.decided ?? 0) + 1 },
    ]);
  });

  it("is not a blank that took the default", async () => {
    const hub = await openHub();
    const { id } = await askAbout(hub, PLAIN, { defaultOutcome: "billing" });
    expect((await hub.answer(id, { by: "p1", text: "" })).question.decision?.source).toBe("default");
    expect(await hub.autopilot.status()).toEqual([]);
  });

  it("is not how well it guessed before a reset", async () => {
    const hub = await trainedHub();
    seedAudits(() => 0);
    const backlog = await Promise.all(Array.from({ length: 40 }, () => askAbout(hub, PLAIN)));
    await hub.autopilot.reset("triage");
    await Promise.all(backlog.map(({ id }) => hub.answer(id, { by: "p1", outcome: "billing" })));
    expect(await hub.autopilot.status()).toMatchObject([{ state: "learning", learned: 40, audited: 0 }]);
  });

  it("does not take an approval with an edit for an approval", async () => {
    neverAudit();
    const hub = await openHub();
    const next = tickets();
    for (let turn = 0; turn < 100; turn++) {
      const { id, status } = await askAbout(hub, next().text, { outcomes: ["approved", "rejected"] });
      expect(status).toBe("open");
      await hub.answer(id, { by: "p1", outcome: "approved", edited: "Something better" });
    }
  });

  it("is the new labels, after they change half-way", async () => {
    seedAudits(seeded(3));
    const hub = await openHub();
    const before = await work(hub, 400);
    const next = tickets(7);
    const swapped = () => {
      const { text, team } = next();
      return { text, team: team === "billing" ? "shipping" : team === "shipping" ? "billing" : team };
    };
    const change = await work(hub, 250, {}, swapped);
    const after = await work(hub, 150, {}, swapped);
    expect(change.wrong / (before.right + change.right + change.wrong)).toBeLessThan(0.1);
    expect(after.wrong).toBe(0);
    expect(after.right).toBeGreaterThan(100);
    expect((await hub.autopilot.status())[0]?.steppedBackAt).not.toBeNull();
    expect(hub.logged).toEqual([expect.stringMatching(/stepped back from "triage"/)]);
  });

  it("outlasts the trimming of old cases", async () => {
    const hub = await trainedHub();
    const { store } = partsOf(hub).foundation;
    const [before] = await hub.autopilot.status();
    await store.transaction((tx) => tx.run("UPDATE autopilot_kinds SET cases = 99999"));
    await askAbout(hub, PLAIN);
    const rows = await store.get<{ total: number }>("SELECT count(*) AS total FROM autopilot_cases");
    expect(rows?.total).toBe((before?.learned ?? 0) + 1);
  });
});

describe("with an embedder", () => {
  function embedder(modelId: string) {
    const seen = { texts: [] as string[], isDown: false };
    const doEmbed = async ({ values }: { values: string[] }) => {
      if (seen.isDown) throw new Error("no power");
      seen.texts.push(...values);
      return {
        embeddings: values.map((text) => [1, Number(/invoice|refund/.test(text)), Number(/parcel/.test(text))]),
      };
    };
    return { seen, ref: { provider: "test", modelId, doEmbed } as unknown as EmbedderRef };
  }

  it("never sends it a sensitive field, and asks a person while it is down", async () => {
    const { seen, ref } = embedder("a");
    const hub = await trainedHub({ embedder: ref });
    expect((await askAbout(hub, PLAIN)).status).toBe("decided");
    await askAbout(hub, { note: "card 4111-2222", card: "4111-2222" }, { sensitive: ["card"] });
    expect(seen.texts.at(-1)).toMatch(/^\{"note":"card •+","card":"•+"\}$/);
    seen.isDown = true;
    expect((await askAbout(hub, PLAIN)).status).toBe("open");
    expect(hub.logged).toEqual([expect.stringMatching(/left a question to a person/)]);
  });

  describeStores("that changes", ({ newStore }) => {
    it("keeps its licence only with the same one", async () => {
      const store = newStore();
      await (await trainedHub({ store, embedder: embedder("a").ref })).close();
      const statusWith = async (id: string) =>
        (await askAbout(await openHub({ store, embedder: embedder(id).ref }), PLAIN)).status;
      expect([await statusWith("a"), await statusWith("b")]).toEqual(["decided", "open"]);
    });
  });
});

it("takes a run through its gate without waiting", async () => {
  const hub = await trainedHub();
  const flow = defineFlow("desk")
    .start("sort", () => PLAIN, {
      humanFeedback: { message: "Which team?", kind: "triage", outcomes: TEAMS, autopilot: { maxError: 0.1 } },
    })
    .listen("bill", "billing", () => "sent to billing");
  expect(await hub.start(flow)).toMatchObject({ status: "completed", output: "sent to billing" });
});

it("names what is wrong with a request", async () => {
  const hub = await openHub();
  await work(hub, 1);
  expect(await failure(askAbout(hub, PLAIN, { kind: undefined }))).toMatchObject({ code: "invalid_question" });
  expect(await failure(hub.autopilot.setMode("of" as "off"))).toMatchObject({ code: "invalid_input" });
  expect(await failure(hub.autopilot.setMode("off", { kind: "" }))).toMatchObject({ code: "invalid_input" });
  expect((await failure(hub.autopilot.reset("triag"))).message).toMatch(/Did you mean "triage"/);
  expect(await failure(hub.autopilot.status("nothing"))).toMatchObject({ code: "not_found" });
});
