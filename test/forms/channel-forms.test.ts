import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { z } from "zod";
import { formOf } from "../../src/channels/index.js";
import { openHub } from "../support/hubs.js";

const PYDANTIC = JSON.parse(readFileSync("test/forms/pydantic-form.json", "utf8"));

/** Fills a form in by its labels, as a person would, and gives the data or the problems. */
async function fillIn(schema, entries: Record<string, string | string[]>, outcome = "approved") {
  const hub = await openHub();
  const question = await hub.ask({ message: "Refund?", form: schema, outcomes: ["approved", "revise"] });
  const form = formOf(question);
  expect(form.fields.map(({ label }) => label)).toEqual(expect.arrayContaining(Object.keys(entries)));
  const enteredIn = ({ label, options, initial }) =>
    label in entries
      ? [entries[label]]
          .flat()
          .map((text) => (options.length ? String(options.findIndex((one) => one.label === text)) : text))
      : initial;
  try {
    const answered = await hub.answer(question.id, { by: "p1", outcome, data: form.read(enteredIn, outcome) });
    return answered.question.decision?.data;
  } catch (error) {
    return Object.values(form.problemsIn(error));
  }
}

test("nothing that pydantic emits for an ordinary model has to be typed as JSON", async () => {
  expect(formOf({ form: PYDANTIC, choices: [] }).fields.filter(({ kind }) => kind === "json")).toEqual([]);
  expect(await fillIn(PYDANTIC, { Amount: "12.5", Count: "1" })).toEqual({
    priority: null,
    level: "low",
    amount: 12.5,
    count: 1,
  });
  const entries = {
    Priority: "high",
    Size: "m",
    Amount: "1.000000000000000001",
    Count: "2",
    Urgent: "No",
    Due: "2030-01-31T09:30",
    Labels: ["low", "high"],
    Notes: "one\ntwo",
    "Address: City": "Graz",
    "Address: Postcode": "08010",
    "Payment: Method": "transfer",
    "Payment: Iban (for Transfer)": "AT61",
    Limits: "day: 5",
    "Point: Item 1": "1",
    "Point: Item 2": "0",
    Code: "007",
  };
  expect(await fillIn(PYDANTIC, entries)).toEqual({
    priority: "high",
    level: "low",
    size: "m",
    amount: "1.000000000000000001",
    count: 2,
    urgent: false,
    due: "2030-01-31T09:30:00Z",
    labels: ["low", "high"],
    notes: ["one", "two"],
    address: { city: "Graz", postcode: "08010" },
    payment: { method: "transfer", iban: "AT61" },
    limits: { day: 5 },
    point: [1, 0],
    code: "007",
  });
});

test("a wrong value is named at its field, in plain words and once", async () => {
  const wrong = { Count: "0", Due: "soon", "Address: Postcode": "1", "Payment: Method": "card" };
  expect((await fillIn(PYDANTIC, wrong)).sort()).toEqual([
    "Address: City is required.",
    "Address: Postcode is not in the form that is asked for.",
    "Amount is required.",
    "Count must be more than 0.",
    "Due must be a date and time, such as 2030-01-31 09:30.",
    "Payment: Last Digits (for Card) is required.",
  ]);
  expect(await fillIn(PYDANTIC, { Amount: "12,5" })).toEqual([expect.stringMatching(/^Amount must be a number/)]);
});

test("zod's nullable enums, literals and unions are choices", async () => {
  const form = z.object({
    tier: z.enum(["gold", "silver"]).nullable(),
    seats: z.union([z.literal(1), z.literal(2)]).nullish(),
    notify: z.boolean().nullable(),
    at: z.iso.datetime(),
    way: z.discriminatedUnion("by", [
      z.object({ by: z.literal("post"), to: z.string() }),
      z.object({ by: z.literal("hand") }),
    ]),
  });
  expect(await fillIn(form, { Tier: "gold", Seats: "2", At: "2030-01-31 09:30", "Way: By": "hand" })).toEqual({
    tier: "gold",
    seats: 2,
    notify: null,
    at: "2030-01-31T09:30:00Z",
    way: { by: "hand" },
  });
});

test("an objection takes along what was entered, finished or not", async () => {
  expect(await fillIn(PYDANTIC, { Amount: "12,5", "Address: Postcode": "1" }, "revise")).toMatchObject({
    amount: "12,5",
    address: { postcode: "1" },
  });
  expect(await fillIn(PYDANTIC, {}, "revise")).toBeNull();
});

test("a schema that refers to itself has a form of bounded size", () => {
  const form = { type: "object", properties: { left: { $ref: "#" }, right: { $ref: "#" }, name: { type: "string" } } };
  expect(formOf({ form, choices: [] }).fields.length).toBeLessThanOrEqual(40);
});
