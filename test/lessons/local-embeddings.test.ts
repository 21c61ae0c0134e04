import { expect, it, onTestFinished } from "vitest";
import { open } from "../../src/index.js";
import { createEmbedder } from "../../src/models/embedder.js";

/** Each draft shares no telling word with the lesson that it needs. */
const NEEDED = [
  ["Give distances in kilometres.", "The village lies three miles away."],
  ["Never promise a delivery date.", "Your parcel will arrive on Tuesday, guaranteed."],
  ["Do not give medical advice.", "Take two aspirin for that headache and rest."],
  ["Quote prices in euros.", "That costs 40 dollars."],
];
const OTHERS = [
  "Keep headlines under ten words.",
  "Name the photographer of each image.",
  "Avoid exclamation marks.",
  "Write in the active voice.",
  "Link to the original study.",
  "Spell out abbreviations on first use.",
  "Leave out jokes about politics.",
  "Put code in fenced blocks.",
  "Sign off with the team's name.",
  "Use British spelling.",
  "Add alt text to charts.",
];

it("recalls by meaning with all-MiniLM-L6-v2, where full text cannot", { timeout: 300_000 }, async ({ skip }) => {
  await createEmbedder("local")
    .embed(["Is the model here?"])
    .catch((error) =>
      process.env.CI === "true"
        ? Promise.reject(error)
        : skip(`needs scripts/install-embedder.sh, and Hugging Face in reach. ${error.message}`),
    );
  const firstRecalled = async (embedder) => {
    const hub = await open({ store: ":memory:", embedder });
    onTestFinished(() => hub.close());
    for (const text of [...NEEDED.map(([lesson]) => lesson), ...OTHERS]) await hub.lessons.add({ text });
    const firsts = [];
    for (const [, query] of NEEDED) firsts.push((await hub.lessons.recall({ query }))[0].text);
    return firsts;
  };
  expect(await firstRecalled("local/Xenova/all-MiniLM-L6-v2")).toEqual(NEEDED.map(([lesson]) => lesson));
  expect((await firstRecalled(undefined)).filter((text, index) => text === NEEDED[index][0])).toEqual([]);
});
