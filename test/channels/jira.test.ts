import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { jira } from "../../examples/channels/jira-channel.mjs";
import { channelTests } from "../../src/testing/index.js";
import { listen } from "./support/http.js";
import { openTeam } from "./support/team.js";

/** Jira Cloud on loopback, and the example channel for it. */
async function startJira() {
  const posts = [];
  const done = new Set<string>();
  let [ticks, isDown, webhook, last] = [0, false, "", ""];
  const now = () => new Date(Date.UTC(2030, 0, 1, 0, 0, ++ticks)).toISOString().replace("Z", "+0000");
  const { url: site } = await listen(async (request) => {
    if (isDown) return new Response("", { status: 503 });
    if (request.headers.get("authorization") !== `Basic ${btoa("bot@example.com:jira-secret")}`)
      return new Response("", { status: 401 });
    const [resource, named, part] = new URL(request.url).pathname.split("/").slice(4);
    const body = request.method === "POST" && (await request.json());
    if (resource === "myself") return Response.json({ accountId: "bot" });
    if (part === "transitions" && body) return done.add(named) && new Response(null, { status: 204 });
    if (part === "transitions")
      return Response.json({ transitions: [{ id: "31", to: { statusCategory: { key: "done" } } }] });
    if (!body) return Response.json({ fields: posts.find(({ key }) => key === named) });
    const document = body.body ?? body.fields.description;
    if (JSON.stringify(document).length > 32_767 || body.fields?.summary.length > 255)
      return new Response("", { status: 400 });
    posts.push({
      key: named ?? `OPS-${ticks + 1}`,
      created: now(),
      nodes: document.content.flatMap(({ content }) => content),
    });
    return Response.json(posts.at(-1), { status: 201 });
  });
  const send = async (secret = "webhook-secret") => {
    const headers = { "x-hub-signature": `sha256=${createHmac("sha256", secret).update(last).digest("hex")}` };
    return (await fetch(webhook, { method: "POST", headers, body: last })).status;
  };
  const write = (key: string, by: string, body: string, secret?: string) => {
    const comment = {
      id: String(ticks),
      body,
      created: now(),
      author: { accountId: `id-${by}`, accountType: "atlassian" },
    };
    last = JSON.stringify({ webhookEvent: "comment_created", issue: { key }, comment });
    return send(secret);
  };
  const account = { email: "bot@example.com", token: "jira-secret", accountId: "bot" };
  return {
    done,
    write,
    channel: jira({ site, project: "OPS", ...account, webhookSecret: "webhook-secret" }),
    contacts: (person: string) => ({ jira: `id-${person}` }),
    secrets: ["jira-secret", "webhook-secret"],
    connect({ url }) {
      webhook = `${url}/channels/jira/events`;
    },
    messages(person: string) {
      const watched = new Set<string>();
      return posts
        .filter(({ key, nodes }) => (nodes[0].attrs?.id === `id-${person}` ? watched.add(key) : watched.has(key)))
        .map(({ key, nodes }) => ({
          text: nodes.map(({ text }) => text).join("\n"),
          reply: async ({ by, text }) => void (await write(key, by, text)),
        }));
    },
    setDown(down: boolean) {
      isDown = down;
    },
    repeat: () => send(),
  };
}

for (const { name, run } of channelTests(startJira, { lacks: ["choices", "digests"] })) test(name, run);

test("only a signed comment answers, and the issue is then done", async () => {
  const driver = await startJira();
  const { url, ask, settled } = await openTeam({ channels: [driver.channel] }, driver.contacts);
  driver.connect({ url });
  const { id } = await ask();
  expect(await driver.write("OPS-1", "p1", "rejected", "another secret")).toBe(401);
  await driver.write("OPS-1", "p1", "approved");
  expect((await settled(id)).decision?.outcome).toBe("approved");
  expect([...driver.done]).toEqual(["OPS-1"]);
});
