import fc from "fast-check";
import { expect, it } from "vitest";
import { read, reading } from "./read.js";
import { approvals, refusals } from "./workplace-replies.js";

const settings = { seed: 20261, numRuns: 1000 };
const approval = fc.constantFrom(...approvals);
const separator = fc.constantFrom(" ", ", ", ". ", "\n", " - ", ": ", "! ");

it("never approves once a doubt or an unknown word is put anywhere in an approval", () => {
  const spoiler = fc.oneof(
    fc.constantFrom(
      "not",
      "never",
      "if",
      "unless",
      "but",
      "maybe",
      "later",
      "except",
      "?",
      "...",
      "🙄",
      "nicht",
      "не",
      "50",
    ),
    fc.stringMatching(/^[qxz]{3,8}$/),
  );
  fc.assert(
    fc.property(approval, spoiler, fc.nat(), (text, word, place) => {
      const words = text.split(" ");
      words.splice(place % (words.length + 1), 0, word);
      expect(read(words.join(" "))).not.toBe("approved");
    }),
    settings,
  );
});

it("never approves an approval joined to a refusal", () => {
  fc.assert(
    fc.property(approval, fc.constantFrom(...refusals), separator, fc.boolean(), (yes, no, gap, yesFirst) => {
      expect(read(yesFirst ? yes + gap + no : no + gap + yes)).not.toBe("approved");
    }),
    settings,
  );
});

it("reads an approval the same however it is padded", () => {
  const padding = fc.constantFrom("", " ", "\r\n", "\ufeff", "\u00a0", "\u200b", "\u3000");
  fc.assert(
    fc.property(approval, padding, padding, (text, before, after) => {
      expect(read(before + text + after)).toBe("approved");
    }),
    { ...settings, numRuns: 300 },
  );
});

it("gives an offered outcome or none, and a reason, for any text", () => {
  const text = fc.string({ unit: "binary", maxLength: 40 });
  const names = fc.uniqueArray(
    text.filter((name) => name.trim() !== ""),
    {
      maxLength: 4,
      selector: (name) => name.trim().toLowerCase(),
    },
  );
  fc.assert(
    fc.property(fc.oneof(text, approval), text, names, (reply, message, outcomes) => {
      const { outcome, reason } = reading(reply, { message, outcomes });
      expect([null, ...outcomes]).toContain(outcome);
      expect(reason).toMatch(/\.$/);
      for (const name of outcomes) expect(read(name, { message, outcomes })).toBe(name);
    }),
    { ...settings, numRuns: 500 },
  );
});
