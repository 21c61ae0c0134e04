import { expect, it } from "vitest";
import { Relay } from "../../../src/integrations/temporal/relay.js";
import { eventually } from "../../support/eventually.js";
import { openHub } from "../../support/hubs.js";

it("signals for the 500 questions that were checked last, and for a dropped one after its next check", async () => {
  const hub = await openHub();
  const signalled = [];
  const getHandle = () => ({ signal: async (_name, id) => signalled.push(id) });
  const relay = new Relay(hub, { workflow: { getHandle } });
  const asked = await Promise.all(Array.from({ length: 501 }, () => hub.ask({ message: "Pay?" })));
  const [dropped, ...watched] = asked.map(({ id }) => id);
  const check = (id) => relay.watch(id, { workflowId: id, runId: id });
  for (const id of [dropped, ...watched, ...watched]) check(id);
  await hub.withdraw(dropped);
  await Promise.all(watched.map((id) => hub.withdraw(id)));
  await eventually(() => expect(signalled.toSorted()).toEqual(watched.toSorted()));
  check(dropped);
  await eventually(() => expect(signalled.slice(500)).toEqual([dropped]));
});
