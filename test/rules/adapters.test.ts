import { generateText, stepCountIs, tool } from "ai";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { agent, connect, defineFlow, defineTool } from "../../src/index.js";
import { runWithApprovals } from "../../src/integrations/ai-sdk/index.js";
import { scriptedModel } from "../../src/testing/index.js";
import { ADMIN_TOKEN, serveHub } from "../server/support.js";
import { failure, openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { openOffice, TIERS } from "./support.js";

const RULES = TIERS.replaceAll("kind: refund", 'kind: "*/refund"');
const inputSchema = z.object({ customer: z.string(), amount: z.number() });

describeStores("the AI SDK through a server", ({ newStore }) => {
  test("refund tiers, a grant for one customer's week, and a new threshold while questions wait", async () => {
    const { hub, clock } = await openOffice(newStore(), "");
    const { url, as } = await serveHub(hub);
    const client = async (name, role) => {
      const connected = connect(url, { token: name ? (await as(name, role)).token : ADMIN_TOKEN });
      onTestFinished(() => connected.close());
      return connected;
    };
    const [admin, bot, lead] = [await client("", ""), await client("bot", "agent"), await client("lead1", "reviewer")];
    const finance = [await client("fin1", "reviewer"), await client("fin2", "reviewer")];
    await admin.rules.set(RULES);

    const paid: string[] = [];
    const execute = ({ customer, amount }) => paid.push(`${customer} ${amount}`);
    const tools = { refund: tool({ inputSchema, needsApproval: true, execute }) };
    let conversations = 0;
    async function refund(customer: string, amount: number) {
      const model = scriptedModel([{ calls: [{ name: "refund", args: { customer, amount } }] }, "Done"]);
      const options = { conversation: `c${++conversations}`, tools, wait: false };
      const run = (messages) =>
        runWithApprovals(bot, { ...options, messages }, (prompt) =>
          generateText({ model, stopWhen: stepCountIs(5), ...prompt }),
        );
      const first = await run([{ role: "user", content: "Refund me" }]);
      return {
        status: first.status,
        question: first.questions?.[0],
        resume: async () => (await run(first.messages)).status,
      };
    }
    const approved = { outcome: "approved" };

    expect((await refund("c1", 20)).status).toBe("completed");
    const large = await refund("c1", 900);
    expect((await failure(lead.answer(large.question.id, approved))).code).toBe("not_found");
    await finance[0].answer(large.question.id, approved);
    expect(await large.resume()).toBe("waiting");
    await finance[1].answer(large.question.id, approved);
    expect(await large.resume()).toBe("completed");

    const medium = await refund("c1", 100);
    const raised = lead.answer(medium.question.id, { ...approved, edited: { customer: "c1", amount: 90_000 } });
    expect((await failure(raised)).message).toContain("large refunds");
    await lead.answer(medium.question.id, {
      ...approved,
      grant: { for: "7d", same: ["customer"], atMost: { amount: 200 } },
    });
    expect(await medium.resume()).toBe("completed");
    expect([(await refund("c1", 150)).status, (await refund("c1", 250)).status]).toEqual(["completed", "waiting"]);

    const waiting = await refund("c2", 150);
    await admin.rules.set(RULES.replace("> 500", "> 120"));
    expect(await waiting.resume()).toBe("waiting");
    await lead.answer(waiting.question.id, approved);
    expect(await waiting.resume()).toBe("completed");
    // The grant covers it, but its granter could no longer decide it alone.
    expect((await refund("c1", 160)).question).toMatchObject({ quorum: { approvals: 2 }, rule: { version: 2 } });

    await clock.advance("6d");
    expect((await refund("c1", 60)).status).toBe("completed");
    await clock.advance("1d");
    expect((await refund("c1", 70)).status).toBe("waiting");
    expect(paid).toEqual(["c1 20", "c1 900", "c1 100", "c1 150", "c2 150", "c1 60"]);
  });
});

test("our agent's tool is allowed and refused by rules, and after a refusal a person decides", async () => {
  const paid: number[] = [];
  const call = (amount: number) => ({ calls: [{ name: "refund", args: { customer: "c1", amount } }] });
  const model = scriptedModel([call(10), call(900), call(20)]);
  const tools = [
    defineTool({ name: "refund", parameters: inputSchema, approval: true, execute: ({ amount }) => paid.push(amount) }),
  ];
  const hub = await openHub({ model });
  await hub.rules.set([
    { name: "small", kind: "*/refund", when: "content.amount < 50", action: "allow" },
    { name: "large", when: "content.amount > 500", action: "refuse", reason: "Open a ticket." },
  ]);
  const run = await hub.start(defineFlow("shop").start("serve", agent({ input: "Refund me", tools })));
  expect([paid, run.questions.map(({ content }) => content)]).toEqual([[10], [{ customer: "c1", amount: 20 }]]);
  expect(model.requests.at(-1).text).toMatch(/The rule .*large.* refuses it\. Open a ticket\./);
});
