import { describe, expect, onTestFinished } from "vitest";
import { connect } from "../../src/client/connect.js";
import type { Hub, HubApi, HubOptions } from "../../src/index.js";
import { serveHub } from "../server/support.js";
import { eventually } from "../support/eventually.js";
import { openHub } from "../support/hubs.js";

export const TRACING_OFF = {
  OPENAI_AGENTS_DISABLE_TRACING: "1",
  LANGSMITH_TRACING: "false",
  LANGSMITH_TRACING_V2: "false",
  LANGCHAIN_TRACING: "false",
  LANGCHAIN_TRACING_V2: "false",
};
Object.assign(process.env, TRACING_OFF);

/** `asker` is what the adapter gets, and `hub` is where people answer. */
export function describeHubAndClient(
  name: string,
  define: (start: (options?: HubOptions) => Promise<{ hub: Hub; asker: HubApi }>) => void,
) {
  describe(`${name}, on a hub`, () =>
    define(async (options) => {
      const hub = await openHub(options);
      return { hub, asker: hub };
    }));
  describe(`${name}, through a server`, () =>
    define(async (options) => {
      const hub = await openHub(options);
      const { url, as } = await serveHub(hub);
      const asker = connect(url, { token: (await as("bot", "agent")).token });
      onTestFinished(() => asker.close());
      return { hub, asker };
    }));
}

/** The open questions, once there are this many. */
export function opened(hub: Hub, count = 1) {
  return eventually(async () => {
    const { items } = await hub.questions.list();
    expect(items).toHaveLength(count);
    return items;
  });
}

export const allQuestions = async (hub: Hub) => (await hub.questions.list({ status: "all" })).items;
export const approve = (hub: Hub, { id }, more = {}) => hub.answer(id, { by: "p1", outcome: "approved", ...more });
export const reject = (hub: Hub, { id }, text?: string) => hub.answer(id, { by: "p1", outcome: "rejected", text });
export const refund = (amount: number, order = "A-1") => ({ name: "refund", args: { order, amount } });

/** Each way in which a question that has a deadline of an hour ends unapproved, and what the model is then told. */
export const REFUSALS = [
  ["a rejection", ({ hub }, question) => reject(hub, question, "Too much"), "Too much"],
  ["a request for changes", ({ hub }, question) => reject(hub, question, "Make it 20"), "Make it 20"],
  ["a withdrawal", ({ hub }, { id }) => hub.withdraw(id), "withdrawn"],
  ["an expiry", ({ clock }) => clock.advance("2h"), "before the deadline"],
] as const;
