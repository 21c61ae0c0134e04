import { describe, expect, test } from "vitest";
import { buttonsOf } from "./support/slack-stand-in.js";
import { openSlackTeam } from "./support/slack-team.js";

describe("repeats and stray messages", () => {
  test("a repeated click or event changes nothing, and says nothing more", async () => {
    const { slack, ask, settled } = await openSlackTeam();
    const { id } = await ask({ to: ["p1", "p2"], quorum: { approvals: 2, veto: false } });
    const card = slack.messages.find(({ channel }) => channel === "DUP1");
    const click = slack.click("UP1", card, "approved");
    const reply = slack.reply("UP1", card, "rejected");
    await slack.send(click);
    await Promise.all([slack.send(reply), slack.send(reply)]);
    await settled(id);
    await slack.send(click);
    expect((await settled(id)).answers).toMatchObject([
      { outcome: "approved", counted: false },
      { outcome: "rejected", counted: true },
    ]);
    expect(slack.messages).toHaveLength(4);
  });

  test("a link in a reply keeps its address, once", async () => {
    const { slack, ask, settled } = await openSlackTeam();
    const { id } = await ask({ outcomes: undefined });
    const text =
      "Use <https://example.com/a?b&amp;c|this sheet>, <http://example.org|example.org>, <mailto:a@b.c|a@b.c>";
    await slack.send(slack.reply("UP1", slack.messages[0], text));
    expect((await settled(id)).decision?.text).toBe("Use this sheet (https://example.com/a?b&c), example.org, a@b.c");
  });

  test("bots, edits and messages outside the thread decide nothing", async () => {
    const { slack, ask, settled } = await openSlackTeam();
    const { id } = await ask();
    for (const extra of [{ bot_id: "B1" }, { subtype: "message_changed" }, { thread_ts: undefined }])
      await slack.send(slack.reply("UP1", slack.messages[0], "approved", extra));
    expect(await settled(id)).toMatchObject({ status: "open", answers: [] });
    expect(slack.messages.slice(1)).toMatchObject([{ text: expect.stringContaining("That did not answer anything") }]);
  });

  test.each([
    ["a mention", "<@UP2> can you look at this?", "UP1"],
    ["a second writer", "does anyone know this customer?", "UP2"],
  ])("after %s, an ok in a shared thread decides nothing", async (_, opening, second) => {
    const { slack, ask, settled } = await openSlackTeam();
    const { id } = await ask({ to: undefined });
    const [card] = slack.messages;
    await slack.send(slack.reply("UP1", card, opening));
    await settled(id);
    for (const user of [second, "UP1"]) await slack.send(slack.reply(user, card, "ok"));
    expect((await settled(id)).status).toBe("open");
    expect(slack.ephemeral.at(-1).text).toContain("Use the question's buttons");
    await slack.send(slack.click("UP2", card, "rejected"));
    const told = slack.ephemeral.length;
    await slack.send(slack.reply("UP1", card, "thanks"));
    expect([(await settled(id)).decision?.outcome, slack.ephemeral.length]).toEqual(["rejected", told]);
  });

  test("one person alone in a shared thread is read, also when they address the app", async () => {
    const { slack, ask, settled } = await openSlackTeam();
    const { id } = await ask({ to: undefined });
    await slack.send(slack.reply("UP1", slack.messages[0], "hmm"));
    await slack.send({ ...slack.reply("UP1", slack.messages[0], "<@UAPP> ok"), authorizations: [{ user_id: "UAPP" }] });
    expect((await settled(id)).decision).toMatchObject({ outcome: "approved", text: "ok" });
  });

  test("a dialog that is changed and sent again is not confirmed as a repeat", async () => {
    const { slack, ask, settled } = await openSlackTeam();
    const { id } = await ask({ to: ["p1", "p2"], quorum: 2 });
    const card = slack.messages.find(({ channel }) => channel === "DUP1");
    await slack.send(slack.click("UP1", card, "Answer with a comment…"));
    for (const Decision of ["approved", "approved", "rejected"])
      await slack.send(slack.submission("UP1", { Decision }));
    expect((await settled(id)).answers.map(({ outcome }) => outcome)).toEqual(["approved", "rejected"]);
  });

  test("a reply is kept as it was typed, and outlasts a store that refuses it at first", async () => {
    const { slack, hub, clock, ask, settled, refuseWrites } = await openSlackTeam();
    const { id } = await ask({ outcomes: [] });
    const allowWrites = await refuseWrites();
    await slack.send(slack.reply("UP1", slack.messages[0], "R&amp;D &lt;3, see <http://example.com|example.com> :+1:"));
    await hub.idle();
    await allowWrites();
    await clock.advance("2s");
    expect((await settled(id)).decision?.text).toBe("R&D <3, see example.com 👍");
  });
});

describe("words that must not be lost", () => {
  const SILENCE_APPROVES = { deadline: "2d", onExpiry: "approved" };

  test("a yes that Slack sends again after the no that followed it decides nothing", async () => {
    const { slack, ask, settled } = await openSlackTeam();
    const { id } = await ask();
    const reply = (text: string, ts: string) => slack.send(slack.reply("UP1", slack.messages[0], text, { ts }));
    await reply("wait, is this the right order?", "1700000030.000001");
    await settled(id);
    await reply("approved", "1700000000.000009");
    expect((await settled(id)).status).toBe("open");
    expect(slack.messages.at(-1).text).toContain("that you wrote later");
    await reply("approved", "1700000090.000001");
    expect((await settled(id)).decision?.outcome).toBe("approved");
  });

  test("a picture in the thread, or words under a digest, stop a deadline from approving", async () => {
    const { slack, hub, ask, clock, settled } = await openSlackTeam();
    const questions = [await ask(SILENCE_APPROVES)];
    await slack.send(slack.reply("UP1", slack.messages[0], "", { subtype: "file_share" }));
    for (const message of ["First?", "Second?"])
      questions.push(await ask({ ...SILENCE_APPROVES, message, to: "p2", priority: "low" }));
    await clock.advance("1d");
    await hub.idle();
    const digest = slack.messages.find(({ channel }) => channel === "DUP2");
    expect(buttonsOf(digest).map(({ text }) => text.text)).toEqual(["Review", "Review"]);
    await slack.send(slack.reply("UP2", digest, "do not pay these"));
    await clock.advance("2d");
    for (const { id } of questions) expect((await settled(id)).status).toBe("expired");
  });

  test("markup does not make an approval of what is none", async () => {
    const { slack, ask, settled } = await openSlackTeam();
    const { id } = await ask();
    for (const text of ["<#C1|approved>", "~approved~", "&gt; approved", "ok :no_entry:", "ok <@UP2>", ":+1: :-1:"]) {
      await slack.send(slack.reply("UP1", slack.messages[0], text));
      expect([text, (await settled(id)).decision?.outcome]).not.toEqual([text, "approved"]);
    }
  });
});
