import { expect, test } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { storedJobs } from "../../src/store/catalog.js";
import { smtpServer } from "../channels/support/mail.js";
import { openTeam, REFUND } from "../channels/support/team.js";
import { tablesWith } from "../proof/support.js";
import { openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

describeStores("erasure in a tenant", ({ newStore }) => {
  test("takes the replies that wait in a channel's jobs, and leaves another tenant's", async () => {
    const hub = await openHub({ store: newStore() });
    const { store, jobs } = partsOf(hub).foundation;
    for (const name of ["acme", "globex"]) {
      const { id } = await hub.tenant(name).ask({ ...REFUND, subjects: ["customer:42"] });
      const payload = { questionId: id, text: `A reply for ${name}` };
      await store.transaction(async (tx) => jobs.enqueue(tx, { task: "channel:elsewhere", key: id, payload }));
    }
    await hub.tenant("acme").erase({ subject: "customer:42" });
    const waiting = (await storedJobs(store)).filter(({ task }) => task === "channel:elsewhere");
    expect(waiting).toMatchObject([{ payload: { text: "A reply for globex" } }]);
  });
});

test("deleting a tenant's person takes their address from the token of a digest", async () => {
  const smtp = await smtpServer();
  const { hub, clock } = await openTeam({ channels: [smtp.settings] });
  const acme = hub.tenant("acme");
  await acme.people.put({ id: "p1", contacts: { email: "leaver@acme.example" } });
  for (const message of ["One?", "Two?"]) await acme.ask({ ...REFUND, message, to: "p1", priority: "low" });
  await clock.advance("5h");
  await hub.idle();
  expect(smtp.mails).toHaveLength(1);
  expect(await tablesWith(hub, "leaver@acme.example")).toContain("channel_memory");
  await acme.people.delete("p1");
  expect(await tablesWith(hub, "leaver@acme.example")).toEqual([]);
});
