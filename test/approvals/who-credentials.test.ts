import { join } from "node:path";
import { expect, test } from "vitest";
import { listen } from "../channels/support/http.js";
import { linksIn, postRaw, replyTo, smtpServer, submit } from "../channels/support/mail.js";
import { armed, button, heading, inChromium, sees, signIn } from "../inbox/support.js";
import { serveHub } from "../server/support.js";
import { cli } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";
import { APPROVE, addressOf, openOffice, sessionFrom } from "./who-support.js";

const WAYS_OUT = {
  deactivate: (hub) => hub.people.deactivate("p1"),
  "a change of profile": (hub) => hub.people.put({ id: "p1", active: false }),
  "an import": (hub) => hub.people.import("id,active\np1,no\n"),
};

describeStores("someone who is activated again", ({ newStore }) => {
  test.each(Object.keys(WAYS_OUT))("after %s has none of their old ways in, and can get new ones", async (way) => {
    const smtp = await smtpServer();
    const mailed = await listen((request) => hub.channels.fetch(request));
    const channels = [{ ...smtp.settings, to: ["p1", "p2"].map(addressOf) }];
    const { hub, ask } = await openOffice({ store: newStore(), channels, publicUrl: mailed.url });
    const { server, url, as } = await serveHub(hub);
    const link = () => server.tokens.link({ for: "p1", role: "reviewer" });
    const tokens = [await as("p1", "admin"), await as("p1@example.com", "reviewer"), await as("Person 1", "reviewer")];
    const [session, unused] = [await sessionFrom(url, await link()), await link()];
    const others = [await as("p2", "reviewer"), await as("p1", "agent")];
    const { id } = await ask();
    await hub.idle();

    await WAYS_OUT[way](hub);
    await hub.people.put({ id: "p1", active: true });
    for (const dead of [...tokens, session, await sessionFrom(url, unused)]) {
      expect((await dead.get("/v1/me")).status).toBe(401);
    }
    const [mail] = smtp.to(addressOf("p1"));
    expect((await submit(linksIn(mail)[0], APPROVE)).status).toBe(410);
    await postRaw(mailed.url, replyTo(mail, "approved"));
    await hub.idle();
    expect((await hub.questions.get(id)).answers).toEqual([]);

    for (const live of [...others, await as("p1", "reviewer")]) expect((await live.get("/v1/me")).status).toBe(200);
    expect((await submit(linksIn(smtp.to(addressOf("p2"))[0])[0], APPROVE)).status).toBe(200);
  });
});

test("a token for an address stays its first owner's, and is revoked by any of their names", async () => {
  const cwd = tempFolder();
  const store = join(cwd, "store.db");
  const { hub } = await openOffice({ store, clock: undefined });
  const { as } = await serveHub(hub);
  const caller = await as("p1@example.com", "reviewer");
  await hub.people.put({ id: "p1", contacts: { slack: "UP1" } });
  await hub.people.put({ id: "p2", contacts: { email: "p1@example.com" } });
  expect((await caller.get("/v1/me")).body.id).toBe("p1");
  expect((await cli(["tokens", "revoke", "--for", "UP1", "--store", store], { cwd })).code).toBe(0);
  expect((await caller.get("/v1/me")).status).toBe(401);
});

inChromium("two windows of one browser", () => {
  test("the first refuses to answer once the second has signed in as someone else, and says who", async () => {
    const { hub, ask } = await openOffice({ clock: undefined });
    const served = await serveHub(hub);
    const { id } = await ask();
    const first = await signIn(served, "p1");
    await first.goto(`${served.url}/questions/${id}`);
    await armed(first);
    const second = await first.context().newPage();
    await second.goto((await served.server.tokens.link({ for: "p2", role: "reviewer" })).url);
    await heading(second, "Inbox").waitFor();

    await first.bringToFront();
    await armed(first);
    await button(first, "Approve").click();
    await sees(first, "Nothing was done: Person 2 is now signed in");
    expect((await hub.questions.get(id)).answers).toEqual([]);

    await Promise.all([first.waitForEvent("load"), button(first, "Continue as p2").click()]);
    await armed(first);
    await button(first, "Approve").click();
    expect((await hub.waitFor(id)).decision?.by).toBe("p2");
  });
});
