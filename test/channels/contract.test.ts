import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { expect, test } from "vitest";
import { lacks, startChat } from "../../examples/channels/chat-driver.mjs";
import type { ChannelHost } from "../../src/channels/index.js";
import { channelTests, fakeClock } from "../../src/testing/index.js";
import { runNode } from "../support/cli.js";
import { openHub } from "../support/hubs.js";
import { describeStores } from "../support/stores.js";

test("a built-in channel imports the public contract and pure functions, and nothing that reaches a hub", () => {
  const allowed = [
    /^base\//,
    /^channels\/(shared\/|settings|tickets\/ticket-system)/,
    /^delivery\/(channel|delivery-error)\.js/,
    /^questions\/(types|briefing|remark-text|masks|decider|edits)\.js/,
    /^replies\//,
    /^rules\/grants\/offers\.js/,
    /^formats\/chatdev\/banner\.js/,
  ];
  const files = readdirSync("src/channels", { recursive: true, encoding: "utf8" }).filter((file) =>
    /\/.*\.ts$/.test(file),
  );
  expect(files.length).toBeGreaterThan(20);
  const strays = files.flatMap((file) =>
    [...readFileSync(join("src/channels", file), "utf8").matchAll(/(?:from |import\()"(\.\.\/[^"]+)"/g)]
      .map(([, path]) => relative("src", join("src/channels", dirname(file), path)))
      .filter((path) => !allowed.some((pattern) => pattern.test(path)))
      .map((path) => `${file} imports ${path}`),
  );
  expect(strays).toEqual([]);
});

test("a user's own channel passes the suite under node:test", async () => {
  const { code, stdout } = await runNode(["test-chat.mjs"], { cwd: "examples/channels" });
  expect(stdout).toMatch(/pass 2\d\b/);
  expect(code, stdout).toBe(0);
});

/** The example channel, with one of its uses of the host spoilt. */
function spoilt(change: (host: ChannelHost) => Partial<ChannelHost>) {
  return () => {
    const driver = startChat();
    const attach = (host: ChannelHost) => driver.channel.attach(Object.assign(Object.create(host), change(host)));
    return { ...driver, channel: { ...driver.channel, attach } };
  };
}

const withAnswer = (edit: (answer: Parameters<ChannelHost["answer"]>[1]) => object) =>
  spoilt((host) => ({ answerOnce: (id, key, answer) => host.answerOnce(id, key, { ...answer, ...edit(answer) }) }));

test.each([
  ["sends no version", withAnswer(() => ({ version: undefined })), "before the asker's correction"],
  ["keeps a reply's first line", withAnswer(({ text }) => ({ text: text?.split("\n")[0] })), "to its last line"],
  ["takes anyone for the addressee", withAnswer(() => ({ by: "p1" })), "others who come by"],
  [
    "looks for a keyword",
    withAnswer(({ text = "" }) => (/yes|approved/.test(text) ? { outcome: "approved" } : {})),
    "an unclear reply",
  ],
  [
    "takes each event for a new one",
    spoilt((host) => ({
      answerOnce: async (id, _key, answer) => ({ ...(await host.answer(id, answer)), isRepeat: false }),
    })),
    "sends again",
  ],
])("the suite fails a channel that %s", async (_fault, start, caughtBy) => {
  const found = channelTests(start, { lacks }).filter(({ name }) => name.includes(caughtBy));
  expect(found).toHaveLength(1);
  await expect(found[0].run()).rejects.toMatchObject({ code: "ERR_ASSERTION" });
});

test("the suite names a misspelt feature, and what a driver is missing", async () => {
  expect(() => channelTests(startChat, { lacks: ["choises" as never] })).toThrow('Did you mean "choices"?');
  const needsButtons = channelTests(startChat).find(({ name }) => name.endsWith("(by a choice)"));
  await expect(needsButtons?.run()).rejects.toThrow(
    'The driver has no choose(). Add it, or list "choices" under lacks.',
  );
});

describeStores("the host", ({ newStore }) => {
  async function attached() {
    const clock = fakeClock();
    const hosts: ChannelHost[] = [];
    const channels = ["one", "other"].map((name) => ({ name, deliver() {}, attach: (host) => void hosts.push(host) }));
    return { hub: await openHub({ store: newStore(), clock, channels }), clock, host: hosts[0], other: hosts[1] };
  }

  test("memory is the channel's own, and ends when it expires, is revoked or is deleted", async () => {
    const { hub, clock, host, other } = await attached();
    const { memory } = host;
    await memory.set("brief", { value: 1, keepMs: 1000 });
    await memory.set("link", { value: 2, keepMs: 9000, person: "p1" });
    await memory.set("code", { value: 3, keepMs: 9000 });
    expect([await memory.get("brief"), await memory.get("link"), await other.memory.get("link")]).toEqual([
      1,
      2,
      undefined,
    ]);
    await clock.advance("2s");
    await hub.channels.revoke({ person: "p1" });
    expect([await memory.get("brief"), await memory.get("link")]).toEqual([undefined, undefined]);
    expect(await memory.find("link")).toEqual({ value: 2, isRevoked: true });
    const deleted = await Promise.all([other, host, host].map((each) => each.memory.delete("code")));
    expect([deleted[0], deleted.filter(Boolean).length]).toEqual([false, 1]);
    await expect(memory.set("code", { value: 3 } as never)).rejects.toThrow("keepMs");
  });

  test("a job runs once for its key, and again while it throws", async () => {
    const { hub, clock, host } = await attached();
    const seen: string[] = [];
    host.onJob<string>(async (payload) => {
      if (seen.push(payload) === 1) throw new Error("Not yet");
    });
    await host.enqueue("event-1", "first");
    await host.enqueue("event-1", "repeat");
    await hub.idle();
    await clock.advance("10m");
    await expect.poll(() => seen).toEqual(["first", "first"]);
  });
});
