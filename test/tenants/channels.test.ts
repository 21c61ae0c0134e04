import { describe, expect, test } from "vitest";
import { deliveryError } from "../../src/channels/index.js";
import { Fixture } from "../../src/testing/channel-tests/fixture.js";
import { REFUND } from "../../src/testing/channel-tests/support.js";
import { fakeClock } from "../../src/testing/index.js";
import { DRIVERS } from "../channels/support/drivers.js";
import { openHub } from "../support/hubs.js";

const forPeople = DRIVERS.filter(({ name, lacks }) => name !== "terminal" && !lacks.includes("people"));

describe.each(forPeople)("$name", ({ start, lacks }) => {
  const ways = (["choices", "replies"] as const).filter((way) => !lacks.includes(way));

  test.each(ways)("finds the tenant and its person for one of its %s", async (way) => {
    const driver = await start();
    await Fixture.run(driver, async (fixture) => {
      // The address that is p1's in the default tenant is someone else's here.
      const acme = fixture.hub.tenant("acme");
      await acme.people.put({ id: "owner", contacts: driver.contacts?.("p1") });
      const { id } = await acme.ask({ ...REFUND, to: "owner" });
      const message = await fixture.message("p1");
      await (way === "choices" ? fixture.choose(message, "p1", "approved") : fixture.reply(message, "p1", "approved"));
      expect((await acme.questions.get(id)).decision).toMatchObject({ by: "owner", outcome: "approved" });
      expect((await fixture.hub.audit.list({ questionId: id })).items).toEqual([]);
    }).finally(() => driver.close?.());
  });
});

test("under a rate limit, a tenant with a long queue does not hold up another's message", async () => {
  const clock = fakeClock();
  const sent: Array<string | undefined> = [];
  let freeAt = 0;
  const deliver = ({ tenant }) => {
    if (clock.now() < freeAt) throw deliveryError("Slow down.", { retryAfterMs: freeAt - clock.now() });
    freeAt = clock.now() + 10_000;
    sent.push(tenant);
  };
  const hub = await openHub({ clock, channels: [{ name: "chat", tenants: "all", deliver }] });
  const ask = async (tenant: string, count: number) => {
    for (let asked = 0; asked < count; asked++) await hub.tenant(tenant).ask(REFUND);
    await hub.idle();
  };
  await ask("busy", 30);
  await clock.advance("15s");
  await ask("quiet", 1);
  await clock.advance("20s");
  expect(sent).toEqual(["busy", "busy", "quiet", "busy"]);
});
