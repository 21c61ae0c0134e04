import { describe, expect, test } from "vitest";
import { bannerFor } from "../../src/formats/chatdev/banner.js";
import { promptChannel } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { failure, openHub } from "../support/hubs.js";
import { chain, edge, human, inputs, literal, refusal, relay, start, when } from "./workflows.js";

const review = (config = {}) => ({
  start: "review",
  end: ["publish", "revise"],
  nodes: [human("review", { description: "Good?", ...config }), literal("publish", "published"), relay("revise")],
  edges: [edge("review", "publish", when({ any: ["ACCEPT"] })), edge("review", "revise", when({ none: ["ACCEPT"] }))],
});

describe("a human node", () => {
  test("asks an ordinary question, with its edges' keywords as the choices", async () => {
    const { run } = await start(review());
    const question = { step: "review", message: "Good?", content: inputs(["TASK", "the task"]), outcomes: ["ACCEPT"] };
    expect(run.questions).toMatchObject([{ ...question, edit: false, metadata: { node_type: "human" } }]);
  });

  test("may have no description and no inputs", async () => {
    const { run, answer } = await start(chain([relay("a"), human("h")], { carry_data: false }));
    expect(run.questions).toMatchObject([{ message: "", content: null }]);
    expect((await answer("  as typed\n")).output).toBe("  as typed\n");
  });

  test.each(["ACCEPT", "I ACCEPT, thanks", { outcome: "ACCEPT" }, { outcome: "accept", text: "not my best" }])(
    "%j takes the accept edge",
    async (reply) => {
      expect((await (await start(review())).answer(reply)).output).toBe("published");
    },
  );

  test.each(["I do not ACCEPT this", "UNACCEPTABLE", "looks good", "accept", ""])(
    "%j flows on as feedback",
    async (reply) => {
      expect(await (await start(review())).answer(reply)).toMatchObject({ status: "completed", output: reply });
    },
  );

  test("a choice stands, whatever keyword its comment mentions", async () => {
    const { answer } = await start(review({ outcomes: ["REJECT"] }));
    expect((await answer({ outcome: "REJECT", text: "ACCEPT comes later" })).output).toBe("REJECT\nACCEPT comes later");
  });

  test.each([
    ["I do not accept this", ""],
    ["I accept", "published"],
    ["not order 17", "published"],
  ])("a regex reads an approving word in %j like a keyword, and all else as written", async (reply, output) => {
    const condition = when({ regex: ["(?i)\\baccept\\b", "order \\d+"] });
    const { answer } = await start(chain([human("h"), literal("publish", "published")], condition));
    expect((await answer(reply)).output).toBe(output);
  });

  test("a negation still counts after a passthrough", async () => {
    const { answer } = await start(
      chain([human("h"), relay("p"), literal("publish", "published")], {}, when({ any: ["OK"] })),
    );
    expect((await answer("not OK")).output).toBe("");
  });

  test("attachments travel with the reply, and their names are no keywords", async () => {
    const { answer } = await start(review());
    const attachments = [
      { name: "ACCEPT.png", mediaType: "image/png", data: "png" },
      { name: "notes.bin", data: "bin" },
    ];
    const { output } = await answer({ text: "see\ud800", attachments });
    expect(output).toBe("see\n[image attachment: ACCEPT.png]\n[file attachment: notes.bin]");
  });

  test("the wait is timed and recorded, with the request's metadata winning", async () => {
    const clock = fakeClock();
    const { hub, run, answer } = await start(review({ metadata: { desk: "news" } }), { hub: { clock } });
    await clock.advance("90s");
    await answer({ text: "ACCEPT", metadata: { desk: "other", device: "phone" } });
    const metadata = { desk: "news", device: "phone", node_type: "human", session_id: run.id };
    expect((await hub.audit.list({ type: "human.interaction" })).items).toMatchObject([
      { actor: "p1", questionId: run.questions[0].id, data: { step: "review", waitedMs: 90_000, metadata } },
    ]);
  });
});

describe("question options on a human node", () => {
  test("only those it is addressed to may answer", async () => {
    const { run, answer } = await start(review({ to: ["p2"], priority: "high" }));
    expect(run.questions[0].priority).toBe("high");
    expect((await failure(answer("ACCEPT"))).code).toBe("forbidden");
  });

  test("a passed deadline fails the run, unless the author said what it decides", async () => {
    const clock = fakeClock();
    const silent = await start(review({ deadline: "1h" }), { hub: { clock } });
    const decided = await start(review({ deadline: "1h", on_expiry: "ACCEPT" }), { hub: { clock } });
    await clock.advance("1h");
    expect((await silent.hub.runs.wait(silent.run.id)).error).toMatchObject({ code: "question_expired" });
    expect((await decided.hub.runs.wait(decided.run.id)).output).toBe("published");

    const { questions } = await silent.hub.runs.retry(silent.run.id);
    expect(questions).toMatchObject([{ step: "review", status: "open" }]);
    expect((await silent.answer("ACCEPT")).output).toBe("published");
  });

  test("a blank reply takes the default outcome", async () => {
    expect((await (await start(review({ default_outcome: "ACCEPT" }))).answer("")).output).toBe("published");
  });

  test("under a quorum, one person's keyword is not enough", async () => {
    const agreed = await start(review({ quorum: 2 }));
    expect((await agreed.answer("ACCEPT")).status).toBe("waiting");
    expect((await agreed.answer({ by: "p2", outcome: "ACCEPT" })).output).toBe("published");

    const split = await start(review({ quorum: 2 }));
    await split.answer("ACCEPT");
    const { output } = await split.answer({ by: "p2", outcome: "feedback", text: "shorter" });
    expect(output).toContain("shorter");
  });

  test("a form's data follows the words", async () => {
    const form = { type: "object", properties: { score: { type: "number" } }, required: ["score"] };
    const { answer } = await start(review({ form }));
    expect((await answer({ text: "weak", data: { score: 2 } })).output).toBe('weak\n{\n  "score": 2\n}');
  });

  test("mistakes in them are refused at load", async () => {
    expect(await refusal(review({ quorom: 2 }))).toContain('Did you mean "quorum"?');
    expect(await refusal(review({ deadline: "soon" }))).toContain("config.deadline");
    expect(await refusal(review({ deadline: "1h", on_expiry: "ACEPT" }))).toContain('Did you mean "ACCEPT"?');
  });
});

describe("promptChannel", () => {
  const pair = { start: ["a", "b"], end: "a", nodes: [human("a", { description: "A?" }), human("b")] };

  test("gets ChatDev's request, for one question of a run at a time", async () => {
    const requests: unknown[] = [];
    let [open, most] = [0, 0];
    const channel = promptChannel(async (request) => {
      requests.push(request);
      most = Math.max(most, ++open);
      for (let turn = 0; turn < 50; turn++) await new Promise(setImmediate);
      open--;
      return `from ${request.nodeId}`;
    });
    const { run } = await start(pair, { hub: { channels: [channel] } });
    expect(run).toMatchObject({ status: "completed", output: "from a" });
    expect(most).toBe(1);
    const common = { inputs: inputs(["TASK", "the task"]), metadata: { node_type: "human", session_id: run.id } };
    expect(requests).toContainEqual({ nodeId: "a", task: "A?", ...common });
    expect(requests).toContainEqual({ nodeId: "b", task: "", ...common });
  });

  test("one run's open prompt does not hold up another's", async () => {
    const waiting: (() => void)[] = [];
    const channel = promptChannel(
      () =>
        new Promise((resolve) => {
          if (waiting.push(() => resolve("done")) === 2) for (const release of waiting) release();
        }),
    );
    const runs = await Promise.all([1, 2].map(() => start(chain([human("h")]), { hub: { channels: [channel] } })));
    expect(runs.map(({ run }) => run.output)).toEqual(["done", "done"]);
  });

  test.each([
    [42, "42"],
    ["a\udc00b😀", "ab😀"],
    [{ text: "plain", metadata: { a: 1 } }, "plain"],
    [
      {
        text: "unused",
        blocks: [
          { type: "text", text: "look\ud800" },
          { type: "image", attachment: { name: "a.png", data_uri: "data:image/png;base64,AAAA" } },
        ],
      },
      "look\n[image attachment: a.png]",
    ],
  ])("normalises %j", async (reply, output) => {
    const { run } = await start(chain([human("h")]), { hub: { channels: [promptChannel(() => reply)] } });
    expect(run.output).toBe(output);
  });

  test("no reply, or an error, leaves the question open", async () => {
    for (const request of [() => undefined, () => Promise.reject(new Error("closed"))]) {
      const { run } = await start(review({ default_outcome: "ACCEPT" }), {
        hub: { channels: [promptChannel(request)] },
      });
      expect(run).toMatchObject({ status: "waiting", questions: [{ status: "open" }] });
    }
  });

  test("serves any other question too, and asks again when a reply is unclear", async () => {
    const replies = ["hmm", "approved"];
    const hub = await openHub({ channels: [promptChannel(() => replies.shift())] });
    const { id } = await hub.ask({ message: "Ship it?", outcomes: ["approved", "rejected"] });
    const question = await hub.waitFor(id);
    expect(question.decision).toMatchObject({ outcome: "approved", channel: "prompt" });
    expect(bannerFor(question)).toBeUndefined();
  });
});

test("the banner leaves out the inputs where there are none", async () => {
  const { run } = await start(chain([relay("a"), human("h", { description: "Go?" })], { carry_data: false }));
  expect(bannerFor(run.questions[0])).toBe(
    "===== HUMAN INPUT REQUIRED =====\n=== Task for human (h) ===\nGo?\n=== Your response: ===\n",
  );
});
