import { writeFileSync } from "node:fs";
import { PassThrough } from "node:stream";
import { describe, expect, test } from "vitest";
import { loadFlows, terminalChannel } from "../../src/index.js";
import { linksIn, postRaw, replyTo, smtpServer, submit } from "../channels/support/mail.js";
import { viewProblems } from "../channels/support/slack-limits.js";
import { shownIn, slackStandIn } from "../channels/support/slack-stand-in.js";
import { openTeam, REFUND, type Team } from "../channels/support/team.js";
import { openSocket, startServer } from "../server/support.js";
import { cli } from "../support/cli.js";
import { eventually } from "../support/eventually.js";
import { openHub, tempFolder } from "../support/hubs.js";
import { CORRECTION, HIDDEN, HIDDEN_SHOWN, LITERAL, REAL } from "./saw-support.js";

/** One way for p1 to see and approve a question. */
interface Surface extends Team {
  /** Brings the question before p1, and gives what they see. */
  look(): Promise<string>;
  /** Approves from what was last put before them, and gives what they see next. */
  approve(): Promise<string>;
}

const TYPED = "Approved, thanks";
const fromHtml = (page: string) =>
  page
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code))
    .replaceAll("&quot;", '"')
    .replaceAll("&gt;", ">");
const fromSlack = (message: object) => shownIn(message).replaceAll("&gt;", ">");

async function withEmail() {
  const smtp = await smtpServer();
  return { smtp, latest: () => smtp.to("p1@example.com").at(-1), team: await openTeam({ channels: [smtp.settings] }) };
}

async function withSlack() {
  const slack = await slackStandIn("http");
  const team = await openTeam({ channels: [slack.settings] });
  slack.requestUrl = `${team.url}/channels/slack/events`;
  const card = () => slack.messages.find(({ channel }) => channel === "DUP1");
  const sendDialog = async (entries: Record<string, string>) => {
    const { view } = await slack.send(slack.submission("UP1", entries));
    expect(viewProblems(view)).toEqual([]);
    slack.views.push({ ...view, id: slack.views.at(-1).id });
    return view;
  };
  return { slack, team, card, sendDialog };
}

const SURFACES: Record<string, () => Promise<Surface>> = {
  async "a letter"() {
    const { team, latest } = await withEmail();
    const look = async () => {
      await team.hub.idle();
      return latest().text;
    };
    return { ...team, look, approve: () => postRaw(team.url, replyTo(latest(), TYPED)).then(look) };
  },
  async "the email page"() {
    const { team, latest } = await withEmail();
    let page = "";
    const show = async (response: Response) => {
      page = await response.text();
      return fromHtml(page);
    };
    const version = () => /name="version" value="(\d+)"/.exec(page)?.[1] ?? "";
    return {
      ...team,
      look: () => fetch(linksIn(latest())[0]).then(show),
      approve: () => submit(linksIn(latest())[0], { outcome: "approved", text: TYPED, version: version() }).then(show),
    };
  },
  async "a Slack card"() {
    const { slack, team, card, sendDialog } = await withSlack();
    const approve = async () => {
      if (slack.views.length > 0) return fromSlack(await sendDialog({}));
      await slack.send(slack.click("UP1", card(), "approved"));
      return fromSlack(slack.views[0] ?? card());
    };
    return { ...team, look: async () => fromSlack(card()), approve };
  },
  async "a Slack dialog"() {
    const { slack, team, card, sendDialog } = await withSlack();
    const look = async () => {
      await slack.send(slack.click("UP1", card(), "Answer with a comment…"));
      return fromSlack(slack.views[0]);
    };
    const entries = () => (slack.views.length === 1 ? { Decision: "approved", Comment: TYPED } : {});
    return { ...team, look, approve: async () => fromSlack(await sendDialog(entries())) };
  },
  async "a Slack thread"() {
    const { slack, team, card } = await withSlack();
    const approve = async () => {
      await slack.send(slack.reply("UP1", card(), TYPED));
      await team.hub.idle();
      return fromSlack(slack.messages.at(-1));
    };
    return { ...team, look: async () => fromSlack(card()), approve };
  },
  async "the terminal"() {
    const [input, output] = [Object.assign(new PassThrough(), { isTTY: true }), new PassThrough()];
    let screen = "";
    output.on("data", (text) => {
      screen += text;
    });
    const team = await openTeam({ channels: [terminalChannel({ person: "p1", input, output })] });
    const look = async () => {
      await eventually(() => expect(screen).toMatch(/[>:] $/));
      return screen.replaceAll("  │ ", "");
    };
    const approve = async () => {
      const isAskedAgain = screen.includes("same answer");
      screen = "";
      input.write(isAskedAgain ? "yes\n" : `${TYPED}\n`);
      await eventually(async () =>
        expect(screen.endsWith(": ") || (await team.hub.questions.list()).items.length === 0).toBe(true),
      );
      return screen;
    };
    return { ...team, ask: (extra) => team.hub.ask({ ...REFUND, to: "p1", ...extra }), look, approve };
  },
};

describe.each(Object.entries(SURFACES))("%s", (name, create) => {
  test.each([undefined, "diff"])(
    "shows each character of content of type %s, and real writing as it is",
    async (contentType) => {
      const { ask, look } = await create();
      await ask({
        message: `Do ${HIDDEN}`,
        content: [...LITERAL, HIDDEN, ...Object.values(REAL)].join("\n"),
        contentType,
      });
      const shown = await look();
      for (const part of [...LITERAL, `Do ${HIDDEN_SHOWN}`, `\n${HIDDEN_SHOWN}`, ...Object.values(REAL)])
        expect(shown).toContain(part);
    },
  );

  test("shows a correction, a vote, a hand-over's note and the deadline, and then takes an approval", async () => {
    const { hub, ask, look, approve, settled } = await create();
    const { id } = await ask({ to: ["p2", "p3"], quorum: 2, deadline: "2h" });
    await hub.questions.comment(id, CORRECTION);
    await hub.answer(id, { by: "p2", outcome: "approved", text: "only for 50%" });
    await hub.questions.handOver(id, { by: "p3", to: "p1", note: `Check ${HIDDEN}` });
    if (name !== "the terminal") await hub.idle();
    const shown = await look();
    for (const part of [
      'p2 voted "approved"',
      "only for 50%",
      CORRECTION.text,
      `Check ${HIDDEN_SHOWN}`,
      "Answer by 20",
    ])
      expect(shown).toContain(part);
    await approve();
    expect((await settled(id)).decision?.outcome).toBe("approved");
  });

  test("asks again when more was said after it was drawn, and loses nothing that was typed", async () => {
    const { hub, ask, look, approve, settled } = await create();
    const { id } = await ask();
    await look();
    await hub.questions.comment(id, CORRECTION);
    expect(await approve()).toMatch(/New: As the asker.*CORRECTION: 90,000/s);
    expect((await hub.questions.get(id)).status).toBe("open");
    await approve();
    const text = name === "a Slack card" ? null : TYPED;
    expect((await settled(id)).decision).toMatchObject({ outcome: "approved", text, answers: [{ saw: 2 }] });
  });
});

test("an old letter stays out of date however often it is answered, and the response repeats the reply", async () => {
  const { team, latest } = await withEmail();
  const { id } = await team.ask();
  const letter = latest();
  await team.hub.questions.comment(id, CORRECTION);
  for (const text of ["Approved", TYPED]) {
    await postRaw(team.url, replyTo(letter, text));
    expect((await team.settled(id)).status).toBe("open");
    expect(latest().text).toContain(`You wrote: ${text}`);
  }
  expect((await submit(linksIn(letter)[0], { outcome: "approved" })).status).toBe(422);
});

test("the response to an unclear mail shows what is new, since a reply to it counts", async () => {
  const { team, latest } = await withEmail();
  const { id } = await team.ask();
  await team.hub.questions.comment(id, CORRECTION);
  await postRaw(team.url, replyTo(latest(), "Which order is this?"));
  await team.hub.idle();
  expect(latest().text).toContain(CORRECTION.text);
});

test("a double click on an old card approves nothing, nor does a card that has no version", async () => {
  const { slack, team, card } = await withSlack();
  const { id } = await team.ask();
  await team.hub.questions.comment(id, CORRECTION);
  const clicks = [1, 2, 3].map(() => slack.click("UP1", card(), "approved"));
  clicks[2].actions[0].value = id;
  for (const click of clicks) await slack.send(click);
  expect([(await team.settled(id)).status, slack.views.length]).toEqual(["open", 3]);
});

test.each(["a letter", "a Slack card"])(
  "%s with no room for all that was said keeps the latest, and leads to the rest",
  async (name) => {
    const { hub, ask, look } = await SURFACES[name]();
    const { id } = await ask({ to: "p2" });
    await hub.questions.comment(id, { ...CORRECTION, text: "background ".repeat(1000) });
    await hub.questions.handOver(id, { by: "p2", to: "p1", note: "STOP: duplicate" });
    await hub.idle();
    expect(await look()).toMatch(/STOP: duplicate.*Read all of it before you decide/s);
  },
);

test("the command shows the briefing and its version, and --saw refuses an older one", async () => {
  const cwd = tempFolder();
  const store = `${cwd}/store.db`;
  const hub = await openHub({ store });
  const { id } = await hub.ask({ ...REFUND, content: [...LITERAL, HIDDEN].join("\n") });
  await hub.questions.comment(id, CORRECTION);
  const run = (...args: string[]) => cli([...args, "--store", store], { cwd });
  const shown = (await run("show", id)).stdout.replaceAll("  │ ", "");
  for (const part of [...LITERAL, HIDDEN_SHOWN, CORRECTION.text, "version 2"]) expect(shown).toContain(part);
  const refused = await run("answer", id, "--outcome", "approved", "--saw", "1");
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/CORRECTION.*--saw 2/s) });
  expect((await run("answer", id, "--outcome", "approved", "--saw", "2")).code).toBe(0);
});

test("ChatDev's socket prompts again, with what was said since its prompt", async () => {
  const folder = tempFolder();
  const graph = { start: ["Pay"], nodes: [{ id: "Pay", type: "human", config: { description: "Pay?" } }] };
  writeFileSync(`${folder}/pay.yaml`, JSON.stringify({ graph }));
  const { hub, url, admin } = await startServer({ flows: await loadFlows(folder) });
  const { sessionId, next, send } = await openSocket(url, admin.headers);
  await admin.post("/api/workflow/execute", { yaml_file: "pay.yaml", task_prompt: "9,000", session_id: sessionId });
  const { question_id } = await next("human_input_required");
  await hub.questions.comment(question_id, CORRECTION);
  send("human_input", { input: "Go ahead", question_id });
  expect((await next("error")).code).toBe("out_of_date");
  expect((await next("human_input_required")).task_description).toContain(CORRECTION.text);
  send("human_input", { input: "Go ahead", question_id });
  expect((await hub.waitFor(question_id)).decision?.text).toBe("Go ahead");
});
