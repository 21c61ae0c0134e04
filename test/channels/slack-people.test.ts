import { describe, expect, test } from "vitest";
import { shownIn } from "./support/slack-stand-in.js";
import { openSlackTeam } from "./support/slack-team.js";

describe("who answers", () => {
  test("someone who is not on the roster is refused privately, even where anyone may answer", async () => {
    const { slack, ask, settled, events } = await openSlackTeam();
    const { id } = await ask({ to: undefined });
    const [card] = slack.messages;
    for (const payload of [
      slack.click("UGUEST", card, "approved"),
      slack.click("UGUEST", card, "Answer with a comment…"),
      slack.reply("UGUEST", card, "approved"),
    ])
      await slack.send(payload);
    expect((await settled(id)).status).toBe("open");
    expect(slack.ephemeral).toMatchObject(
      Array(3).fill({ user: "UGUEST", text: expect.stringContaining("not on the roster") }),
    );
    expect([slack.messages.length, slack.views.length]).toEqual([1, 0]);
    expect(await events("answer.refused")).toMatchObject(Array(3).fill({ actor: "slack:UGUEST" }));
  });

  test("a person with only an email address is found by it, if this workspace has confirmed it", async () => {
    const { slack, hub, ask, settled } = await openSlackTeam();
    await hub.people.put({ id: "p3", contacts: { email: "p3@example.com" } });
    const member = { profile: { email: "p3@example.com" }, is_email_confirmed: true };
    slack.members = {
      UTHREE: member,
      UOTHER: { ...member, team_id: "TOTHER" },
      UNEW: { ...member, is_email_confirmed: false },
    };
    const { id } = await ask({ to: "p3" });
    expect(slack.messages[0].channel).toBe("DUTHREE");
    for (const user of ["UOTHER", "UNEW"]) await slack.send(slack.click(user, slack.messages[0], "approved"));
    expect((await settled(id)).status).toBe("open");
    await slack.send(slack.click("UTHREE", slack.messages[0], "approved"));
    expect((await settled(id)).decision?.by).toBe("p3");
  });

  test("on Enterprise Grid, a member of this workspace may have another as their own", async () => {
    const { slack, hub, ask, settled } = await openSlackTeam();
    await hub.people.put({ id: "p3", contacts: { email: "p3@example.com" } });
    const member = { profile: { email: "p3@example.com" }, is_email_confirmed: true, team_id: "TOTHER" };
    slack.members = {
      WTHREE: { ...member, enterprise_user: { teams: ["TOTHER", "THOME"] } },
      WOTHER: { ...member, enterprise_user: { teams: ["TOTHER"] } },
    };
    const { id } = await ask({ to: "p3" });
    await slack.send(slack.click("WOTHER", slack.messages[0], "approved"));
    expect((await settled(id)).status).toBe("open");
    await slack.send(slack.click("WTHREE", slack.messages[0], "approved"));
    expect((await settled(id)).decision?.by).toBe("p3");
  });

  test("an assigned question is not posted in the shared channel; the alert there holds no content", async () => {
    const { slack, hub, ask } = await openSlackTeam();
    await hub.people.put({ id: "p3" });
    const { id } = await ask({ to: "p3" });
    expect(await hub.questions.deliveries(id)).toMatchObject([
      { status: "unreachable", error: expect.stringContaining("slack contact") },
    ]);
    expect(slack.messages).toMatchObject([
      { channel: "CTEAM", text: expect.stringContaining(`Nobody has been reached about question ${id}`) },
    ]);
    expect(shownIn(slack.messages[0])).not.toContain("A-1042");
  });
});
