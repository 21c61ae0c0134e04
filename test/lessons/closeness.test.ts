import { expect, it } from "vitest";
import { faultOf } from "../../src/learning/lessons/closeness.js";
import { groundedIn } from "../../src/learning/lessons/grounding.js";

const METRIC = "Give distances in kilometres.";
const DRAFT = "The castle is 3 miles from the station. Entry costs $12. Book at https://example.com/castle today!";
const metric = DRAFT.replace("3 miles", "4.8 km");

it.each([
  [METRIC, DRAFT, metric],
  ["Quote prices in euros.", DRAFT, DRAFT.replace("$12", "11 euros")],
  ["Do not use exclamation marks.", DRAFT, DRAFT.replace("!", ".")],
  ['Write "fortress", never "castle".', DRAFT, DRAFT.replace("The castle", "The fortress")],
  ["End with a greeting.", DRAFT, `${DRAFT} Kind regards.`],
  ["Keep it short.", DRAFT, DRAFT.replace(" Entry costs $12.", "")],
  ["Refund at most 50.", { amount: 80, note: "Broken" }, { amount: 50, note: "Broken" }],
  ["Use the 24-hour clock for times.", "Doors open at 7 pm. It costs $12.", "Doors open at 19:00. It costs $12."],
  ["Round all numbers.", { amount: 79.6, note: "It costs $11.90." }, { amount: 80, note: "It costs $12." }],
  ["Avoid contractions.", "Dogs aren't allowed inside.", "Dogs are not allowed inside."],
  ["Entfernungen in Kilometern angeben.", "Die Burg liegt 3 Meilen entfernt.", "Die Burg liegt 5 km entfernt."],
])("lets %j change what it concerns", (lesson, draft, revised) => {
  expect(faultOf(draft, revised, [lesson])).toBeUndefined();
});

it.each([
  [/copied a lesson/, DRAFT, `${metric} ${METRIC}`],
  [/did not resemble/, DRAFT, "Here is the revised text, as you asked."],
  [/changed 12/, DRAFT, metric.replace("$12", "$21")],
  [/changed 3/, DRAFT, DRAFT.replace("3 miles", "5 miles")],
  [/dropped or rewrote/, DRAFT, metric.replace(" Entry costs $12.", "")],
  [/added a part/, DRAFT, `${metric} Dogs are welcome.`],
  [/made up a figure/, DRAFT, metric.replace("today", "today for 2 people")],
  [/made up a link/, DRAFT, metric.replace("example.com", "example.org")],
  [/changed 80/, { amount: 80, note: "3 miles" }, { amount: 800, note: "5 km" }],
  [/changed false/, { isPaid: false, note: "3 miles" }, { isPaid: true, note: "5 km" }],
  [/did not resemble/, DRAFT, `${metric} ${"In kilometres. ".repeat(40)}`],
  [
    /did not resemble/,
    `${"word ".repeat(900)}${"north ".repeat(1500)}`,
    `${"word ".repeat(900)}${"south ".repeat(1500)}`,
  ],
  [/say the opposite/, `${DRAFT} Dogs are not allowed.`, `${metric} Dogs are allowed.`],
  [/sum of money/, DRAFT, metric.replace("$12", "€900")],
  [/sum of money/, "Walk 3 miles and pay 12 dollars.", "Walk 5 km and pay 120 USD."],
])("refuses a revision that %s", (fault, draft, revised) => {
  expect(faultOf(draft, revised, [METRIC])).toMatch(fault);
});

it.each([
  ["Write dates in full.", "Pay $12 by 3 Jan.", "Pay $21 by 3 January."],
  ["Write dates in full.", { amount: 12, due: "3 Jan" }, { amount: 21, due: "3 January" }],
  ["Round all numbers.", { amount: 11.9, isPaid: false }, { amount: 12, isPaid: true }],
])("does not let %j change other sorts of figure", (lesson, draft, revised) => {
  expect(faultOf(draft, revised, [lesson])).toMatch(/which no lesson concerns/);
});

it("refuses a change that the model puts down to no lesson", () => {
  expect(faultOf(DRAFT, metric, [])).toMatch(/no lesson applied/);
});

it.each([
  ["Our readers think in kilometres", METRIC, true],
  ["Could you be more polite?", "Write politely.", true],
  ["The limit is 5", "Pay at most 5.", true],
  ["距離はキロメートルで書いてください", "距離はキロメートルで書く。", true],
  ["Our readers think in kilometres", "Always use the right title.", false],
  ["Our readers think in kilometres", "Stay under 40 kilometres.", false],
  ["Our readers think in kilometres", "The castle is kilometres from the station.", false],
])("the comment %j bears out %j: %s", (text, rule, expected) => {
  expect(groundedIn({ comments: [{ by: "p1", text }], unclear: [], edited: undefined }, DRAFT)(rule)).toBe(expected);
});
