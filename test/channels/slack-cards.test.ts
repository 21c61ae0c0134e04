import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { fit } from "../../src/channels/slack/text.js";
import { partsOf } from "../../src/hub/parts.js";
import { textsIn, viewProblems } from "./support/slack-limits.js";
import { buttonsOf, shownIn } from "./support/slack-stand-in.js";
import { openSlackTeam } from "./support/slack-team.js";

const FORM = {
  type: "object",
  required: ["amount"],
  properties: {
    amount: { type: "number", title: "Amount", maximum: 200 },
    urgent: { type: "boolean" },
    reasons: { type: "array", items: { enum: ["late", "broken", 7] } },
    note: { type: "string", default: "none" },
    extra: { type: "object" },
  },
};

describe("cards", () => {
  test("the largest card is cut to Slack's limits after escaping, and later closes", async () => {
    const { slack, hub, ask, url } = await openSlackTeam();
    const long = (start: string) => `${start}${'&"\n'.repeat(7000)}`;
    const outcomes = Array.from({ length: 8 }, (_, index) => ({
      name: `${index}${"&".repeat(90)}`,
      description: "<".repeat(300),
    }));
    const { id } = await ask({ message: long("Ship?"), content: long("Draft"), outcomes });
    expect(shownIn(slack.messages[0])).toContain(`<${url}/questions/${id}|Read all of it before you decide>`);
    await hub.answer(id, { by: "p1", outcome: outcomes[0].name, text: long("Fine") });
    await hub.idle();
    expect(buttonsOf(slack.messages[0])).toEqual([]);
    expect(shownIn(slack.messages[0])).toContain("Decided as");
    expect(hub.logged).toEqual([]);
  });

  test("cut text never passes its limit, or ends in half an escape or half a character", () => {
    const text = fc.string({ unit: fc.constantFrom("&", "<", ">", "a", " ", "😀", "\n", "\u0007"), maxLength: 60 });
    fc.assert(
      fc.property(text, fc.integer({ min: 8, max: 60 }), (given, most) => {
        const shown = fit(given, most);
        expect(shown.length).toBeLessThanOrEqual(most);
        expect(shown).toMatch(/^(?:&amp;|&lt;|&gt;|[^&<>\p{Cs}])+$/u);
      }),
      { seed: 8 },
    );
  });

  test("nothing in a question can mention, ping or link", async () => {
    const { slack, hub, ask } = await openSlackTeam();
    const hostile = "<!channel> <@UP2> @here <https://example.com|click>";
    const { id } = await ask({
      to: undefined,
      message: hostile,
      content: hostile,
      outcomes: [{ name: hostile, description: hostile }],
    });
    const before = structuredClone(slack.messages[0]);
    await hub.withdraw(id, { reason: hostile });
    await hub.idle();
    for (const message of [before, slack.messages[0]]) {
      expect(message).toMatchObject({ channel: "CTEAM", parse: "none", unfurl_links: "false" });
      expect(textsIn(message).join()).not.toMatch(/<[!@]|<https:/);
      expect(shownIn(message)).toContain("&lt;!channel&gt;");
    }
  });

  test("many outcomes are chosen in a dialog", async () => {
    const { slack, ask, settled } = await openSlackTeam();
    const { id } = await ask({ outcomes: Array.from({ length: 40 }, (_, index) => `team${index}`) });
    await slack.send(slack.click("UP1", slack.messages[0], "Answer…"));
    await slack.send(slack.submission("UP1", { Decision: "team33" }));
    expect((await settled(id)).decision?.outcome).toBe("team33");
  });

  test("a reminder goes in the question's thread, and a digest line opens the whole question", async () => {
    const { slack, hub, ask, settled } = await openSlackTeam();
    const { foundation, outbox } = partsOf(hub);
    const first = await ask();
    await foundation.store.transaction((tx) =>
      outbox.notify(tx, { type: "reminder", person: "p1", questionId: first.id }),
    );
    await hub.idle();
    expect(slack.messages[1]).toMatchObject({
      thread_ts: slack.messages[0].ts,
      text: "This still needs an answer.\nRefund this order?",
    });

    const asked = await Promise.all(
      Array.from({ length: 45 }, () =>
        hub.ask({ message: "&".repeat(400), content: "The draft", outcomes: ["yes"], to: "p2", priority: "low" }),
      ),
    );
    const questionIds = asked.map(({ id }) => id);
    await foundation.store.transaction((tx) => outbox.notify(tx, { type: "digest", person: "p2", questionIds }));
    await hub.idle();
    const digest = slack.messages.filter(({ channel }) => channel === "DUP2");
    expect(
      digest
        .flatMap(buttonsOf)
        .map(({ value }) => value.split(":")[0])
        .sort(),
    ).toEqual(questionIds.toSorted());
    expect(digest).toHaveLength(3);
    await slack.send(slack.click("UP2", digest[0], "Review"));
    expect(shownIn(slack.views[0])).toContain("The draft");
    await slack.send(slack.submission("UP2", { Decision: "yes" }));
    expect((await settled(slack.views[0].private_metadata.split(":")[0])).status).toBe("decided");
  });
});

describe.each(["socket", "http"] as const)("dialogs by %s", (transport) => {
  test("a form keeps its dialog open until it is valid, and gives typed data", async () => {
    const { slack, ask, settled } = await openSlackTeam(transport);
    const { id } = await ask({ form: FORM });
    await slack.send(slack.click("UP1", slack.messages[0], "approved"));
    const send = (entries: Record<string, string | string[]>) => slack.send(slack.submission("UP1", entries));
    expect(await send({ "Amount *": "lots" })).toEqual({
      response_action: "errors",
      errors: { field0: expect.stringContaining("Amount must be a number") },
    });
    expect((await send({ "Amount *": "900" })).errors).toEqual({ field0: "Amount must be at most 200." });
    expect((await send({})).errors).toEqual({ field0: "Amount is required." });
    expect((await settled(id)).status).toBe("open");
    const done = await send({
      "Amount *": "120.5",
      Urgent: "No",
      Reasons: ["late", "7"],
      Extra: '{"a":1}',
      Comment: "Fine",
    });
    expect(viewProblems(done.view)).toEqual([]);
    expect(shownIn(done.view)).toContain('Decided as "approved"');
    const data = { amount: 120.5, urgent: false, reasons: ["late", 7], note: "none", extra: { a: 1 } };
    expect((await settled(id)).decision).toMatchObject({ outcome: "approved", text: "Fine", data });
  });

  test("a rejection needs no form, and a request for changes asks what to change", async () => {
    const { slack, ask, settled } = await openSlackTeam(transport);
    const first = await ask({ form: FORM });
    await slack.send(slack.click("UP1", slack.messages[0], "rejected"));
    expect((await settled(first.id)).decision).toMatchObject({ outcome: "rejected", data: null });
    const second = await ask({ form: FORM, outcomes: ["approved", "revise"] });
    await slack.send(slack.click("UP1", slack.messages[1], "revise"));
    await slack.send(slack.submission("UP1", { Comment: "Shorter" }));
    expect((await settled(second.id)).decision).toMatchObject({ outcome: "revise", text: "Shorter", data: null });
  });
});
