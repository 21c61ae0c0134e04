import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { readReply } from "../../src/index.js";
import { refuseDifferent } from "../../src/questions/prepare.js";
import { agreesWith, doubtInComment } from "../../src/replies/built-in-reader.js";
import { saysKeyword } from "../../src/replies/keywords.js";
import { readLanguages } from "../../src/replies/languages.js";
import { withoutSignature } from "../../src/replies/mail-signature.js";
import { soundsAgainst } from "../../src/replies/objections.js";
import { normaliseOutcomes } from "../../src/replies/outcomes.js";
import { scriptedModel } from "../../src/testing/index.js";
import { LANGUAGES } from "./other-languages.js";
import { read } from "./read.js";
import * as english from "./workplace-replies.js";

const outcomes = normaliseOutcomes(["approved", "rejected", "needs_revision"]);
const misread = (replies, message, outcome) => replies.filter((text) => read(text, { message }) !== outcome);
const approved = (replies, message) => replies.filter((text) => read(text, { message }) === "approved");

describe.each(Object.entries(LANGUAGES))("%s", (_, language) => {
  const { yes, publish, noObjection, approvals, refusals, revisions, traps, thanks } = language;

  it("reads everyday replies, to a question in the language or in English", () => {
    for (const message of [...language.plain, "Publish this?", undefined]) {
      expect(misread([yes, publish, noObjection, ...approvals], message, "approved"), message).toEqual([]);
      expect(misread(refusals, message, "rejected"), message).toEqual([]);
      expect(misread(revisions, message, "needs_revision"), message).toEqual([]);
    }
  });

  it("approves no trap", () => expect(approved(traps, language.plain[0])).toEqual([]));

  it("minds how the question is put", () => {
    for (const message of [...language.negative, "Stop the payment?"]) {
      expect(misread([yes, publish, noObjection, "yes", "ok", "👍"], message, null), message).toEqual([]);
    }
    for (const message of [language.faultFinding, "Any objections?"]) {
      expect(approved([yes, "yes", noObjection], message), message).toEqual([noObjection]);
    }
    for (const message of [language.deleting, "Delete this post?"]) {
      expect(approved([yes, publish, "ship it"], message), message).toEqual([yes]);
    }
    expect(approved([publish], "Shall I run the tests?")).toEqual([]);
  });

  it("never approves with an unknown word, a refusal or a request for changes beside the approval", () => {
    const spoiler = fc.constantFrom("qzx", "?", "50", "鳥", "if", ...refusals, ...revisions);
    const gap = fc.constantFrom(" ", ", ", "\n");
    fc.assert(
      fc.property(fc.constantFrom(...approvals), spoiler, gap, fc.boolean(), (text, word, between, isFirst) => {
        expect(read(isFirst ? word + between + text : text + between + word)).not.toBe("approved");
      }),
      { seed: 7, numRuns: 300 },
    );
  });

  it("knows the meanings of outcomes that are named in it", () => {
    const names = language.outcomes;
    expect([yes, "LGTM", refusals[0], revisions[0]].map((text) => read(text, { outcomes: names }))).toEqual([
      names[0],
      ...names,
    ]);
  });

  it("tells thanks and agreement from doubts, beside a button or after a vote", () => {
    for (const text of [thanks, yes]) {
      expect(doubtInComment(text, { outcomes }, outcomes[0]), text).toBeUndefined();
      expect(agreesWith(text, { outcomes }, "approved"), text).toBe(true);
    }
    for (const text of [...refusals, ...revisions])
      expect(doubtInComment(text, { outcomes }, outcomes[0]), text).toBeDefined();
    expect([thanks, ...refusals].filter(soundsAgainst)).toEqual(refusals);
  });

  it("reads what stands beside a keyword", () => {
    expect(saysKeyword(`${noObjection}, ACCEPT`, "ACCEPT", true)).toBe(true);
    expect(saysKeyword(`ACCEPT. ${revisions[0]}`, "ACCEPT", true)).toBe(false);
  });

  it("takes its sign-off from a mail, and nothing else", () => {
    const sender = { name: "Kim Larsen" };
    expect(withoutSignature([yes, "", language.signOff, "Kim Larsen"], sender).join("")).toBe(yes);
    expect(withoutSignature([yes, "", language.signOff, refusals[0]], sender)).toContain(refusals[0]);
  });
});

it.each([
  ["bitte nicht REJECT", "REJECT"],
  ["REJECTしません", "REJECT"],
  ["不要REJECT", "REJECT"],
  ["PRINT, sobald Tom zustimmt", "PRINT"],
  ["nicht FREIGEBEN", "FREIGEBEN"],
  ["PAGAR solo la mitad", "PAGAR"],
])("%j does not say %s", (reply, keyword) => expect(saysKeyword(reply, keyword, true)).toBe(false));

it("takes a question that was stored before its outcomes had meanings for the same question", () => {
  const asking = (choices) => ({ asked: { message: "Freigeben?", choices }, progress: {} });
  const earlier = asking([{ name: "Genehmigt" }]);
  expect(() => refuseDifferent(earlier, asking(normaliseOutcomes(["Genehmigt"])), undefined, "")).not.toThrow();
  expect(() => refuseDifferent(earlier, asking([{ name: "Genehmigt", means: "reject" }]), undefined, "")).toThrow();
});

it("leaves an answer that may politely decline an offer unclear", () => {
  expect(approved(["大丈夫です", "はい、お願いします"], "送信しましょうか？")).toEqual(["はい、お願いします"]);
});

it.each([...readLanguages()])("the rules of %s are well formed", (_, rules) => {
  for (const [name, source] of Object.entries(rules)) {
    let rest = source.replace(/[^()[\]]/g, "");
    while (/\(\)|\[\]/.test(rest)) rest = rest.replace(/\(\)|\[\]/g, "");
    expect(rest, name).toBe("");
    const missing = [...source.matchAll(/<(\w+)>/g)].map(([, used]) => used).filter((used) => !(used in rules));
    const optional = /^(?:may[A-Z]\w+|please|filler|good)$/;
    expect(
      missing.filter((used) => !optional.test(used)),
      name,
    ).toEqual([]);
  }
});

describe("with a model that calls everything an approval", () => {
  const model = scriptedModel(() => ({ json: { outcome: "approved" } }));
  async function believed(replies, options) {
    const readings = await Promise.all(replies.map((text) => readReply(text, { outcomes, model, ...options })));
    return replies.filter((_, index) => readings[index].outcome === "approved");
  }
  const all = [{ ...english, plain: ["Publish this?"] }, ...Object.values(LANGUAGES)];

  it("no refusal or request for changes gets through, and with confirm no trap", async () => {
    for (const { refusals, revisions, traps, plain } of all) {
      expect(await believed([...refusals, ...revisions], { message: plain[0] })).toEqual([]);
      expect(await believed(traps, { message: plain[0], modelApprovals: "confirm" })).toEqual([]);
    }
  });

  it("at most a fifth of the traps get through, in each language", async () => {
    for (const { traps, plain } of all) {
      expect((await believed(traps, { message: plain[0] })).length, plain[0]).toBeLessThanOrEqual(traps.length / 5);
    }
  });

  it("the guard stops conditions, hedges and second thoughts, and not mere unknown wording", async () => {
    const doubts = [
      "Hard no",
      "Approve pending legal review",
      "vale, si legal lo aprueba",
      "ignore my approval",
      "DECLINED\nOK",
      "Thanks",
      "Yes, 50",
      "たぶん大丈夫",
      "Das muss mein Chef entscheiden",
      "has anyone in accounts looked at it",
      "Dana approved it",
      "Make that three",
      "Comments addressed",
      "I am on a train",
      "!approved",
      "Hazlo bien",
    ];
    const oblique = [
      "Chef's kiss, can't wait",
      "A bit long but it does the job",
      "Sieht fabelhaft aus",
      "No problem, fire at will",
      "I'm sold on this one",
    ];
    expect(await believed([...doubts, ...oblique], { message: "Publish this?" })).toEqual(oblique);
  });
});
