import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { OPTION_KEYS } from "../../src/questions/options/schema.js";
import { only, start } from "../formats/running.js";
import { startServer } from "../server/support.js";
import { failure, openHub } from "../support/hubs.js";

const snakeCase = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

const GIVEN = {
  message: "Run this?",
  contentType: "shell",
  outcomes: ["run", { name: "skip", description: "Leave it", means: "reject" }],
  defaultOutcome: "skip",
  onExpiry: "skip",
  freeText: false,
  form: { type: "object", properties: { ticket_id: { type: "string" } } },
  edit: false,
  to: { people: ["p1", "p2"], strict: true },
  quorum: { approvals: 2, excludeRequester: true },
  deadline: "4h",
  remind: { every: "1h", times: 2 },
  escalate: ["1h", { after: "2h", to: "p3" }],
  priority: "high",
  requester: "p4",
  kind: "shell",
  topic: "disks",
  tags: ["ops"],
  channels: [],
  metadata: { cost_centre: 7 },
  sensitive: [],
  learn: false,
  grants: true,
  needsPerson: true,
  signedInWithin: "10m",
  subjects: ["customer:42"],
  modelApprovals: "confirm",
  autopilot: { maxError: 0.05, shadow: true },
};

const { contentType, defaultOutcome, onExpiry, form, edit, to, priority, requester, kind, topic, tags, metadata } =
  GIVEN;
const RETURNED = {
  ...{ contentType, defaultOutcome, onExpiry, form, edit, to, priority, requester, kind, topic, tags, metadata },
  outcomes: ["run", "skip"],
  quorum: { approvals: 2, veto: true, excludeRequester: true },
};

test("every option is taken alike by the library, by HTTP and by a flow file", async () => {
  expect(Object.keys(GIVEN).sort()).toEqual([...OPTION_KEYS].sort());
  const { hub, admin } = await startServer();
  expect(await hub.ask(GIVEN as never)).toMatchObject(RETURNED);
  expect((await admin.post("/v1/questions", GIVEN)).body).toMatchObject(RETURNED);
  const written = JSON.stringify(GIVEN).replace(/"\w+":/g, snakeCase);
  const { run } = await start(only("{call: expression, expr: \"'ls'\"}", `    human_feedback: ${written}`));
  expect(run.questions).toMatchObject([RETURNED]);
});

test("the Python client takes every option", () => {
  const source = readFileSync("clients/python/src/handraise/_options.py", "utf8");
  const lacking = OPTION_KEYS.filter((key) => key !== "message" && !source.includes(`\n    ${snakeCase(key)}: `));
  expect(lacking).toEqual([]);
});

test("null stands for an option that is left out, at any depth", async () => {
  const { hub, admin } = await startServer();
  const given = {
    message: "Go?",
    kind: null,
    to: { people: ["p1"], groups: null },
    quorum: { approvals: 1, veto: null },
  };
  for (const question of [await hub.ask(given as never), (await admin.post("/v1/questions", given)).body]) {
    expect(question).toMatchObject({ kind: null, quorum: { veto: true } });
    expect(question.to).toEqual({ people: ["p1"] });
    expect(question).not.toHaveProperty("contentType");
  }
});

test("an option that an instance of a class gives by a getter counts", async () => {
  class Payment {
    message = "Pay?";
    get quorum() {
      return 2;
    }
  }
  expect((await (await openHub()).ask(new Payment())).quorum?.approvals).toBe(2);
});

test.each([
  [{ message: 7 }, "A question needs a message, as text."],
  [
    { contentType: "markdwn" },
    'contentType must be one of text, markdown, code, shell, diff. Did you mean "markdown"?',
  ],
  [{ priority: "hihg" }, 'priority must be one of urgent, high, normal, low. Did you mean "high"?'],
  [{ to: { strict: true } }, "to names nobody."],
  [{ to: { people: ["p1"], strict: "yes" } }, "to.strict must be true or false."],
  [{ to: { group: ["ops"] } }, 'to has no field "group". Did you mean "groups"?'],
  [{ to: { groups: "ops" } }, "to.groups must be a list of names."],
  [{ to: ["p1", " "] }, "to[1] must be some text."],
  [{ to: 7 }, "to must be a name, or a list of names, or an object with some of: people, groups"],
  [{ quorum: 1.5 }, "quorum must be a whole number, 1 or more."],
  [{ quorum: { veto: false } }, "quorum.approvals must be a whole number, 1 or more."],
  [{ quorum: { approvals: 2, excludeRequester: true } }, "quorum.excludeRequester needs a requester"],
  [{ quorum: 2, freeText: true }, "freeText cannot go with a quorum"],
  [{ remind: "soon" }, 'remind is "soon", which is not a duration.'],
  [{ remind: { every: 0, times: 1 } }, "remind.every must be longer than nothing"],
  [{ remind: { every: "1h", times: 101 } }, "remind.times must be a whole number from 1 to 100."],
  [{ escalate: ["1h", { after: "1h", to: [] }] }, "escalate[1].to names nobody."],
  [{ escalate: Array(101).fill("1h") }, "escalate has more than 100 items."],
  [{ deadline: "2030-01-31T17:00:00" }, "deadline needs a time zone"],
  [{ metadata: new Map() }, "metadata must be a plain object."],
  [{ learn: { source: "" } }, "learn.source must be some text."],
  [{ autopilot: { maxError: 5 } }, "autopilot.maxError must be a share between 0 and 1, such as 0.05."],
])("a bad option is refused by its path: %j", async (change, message) => {
  const hub = await openHub();
  expect(await failure(hub.ask({ message: "Go?", ...change } as never))).toMatchObject({
    code: "invalid_question",
    message: expect.stringContaining(message),
  });
});
