import { readReply } from "handraise";
import { scriptedModel } from "handraise/testing";

// Stands in for a language model. It writes one kind of sentence, and understands one kind of correction.
const CORRECTION = /say (\w+(?: \w+)*), not (\w+(?: \w+)*)/gi;

function corrected(draft, advice) {
  return [...advice.matchAll(CORRECTION)].reduce((text, [, right, wrong]) => text.replaceAll(wrong, right), draft);
}

function write(request) {
  return corrected(`From today, all users can simply turn on ${/Announce (.+?), in one/.exec(request)?.[1]}.`, request);
}

function drawLessons({ comments }) {
  const corrections = comments.join("\n").match(CORRECTION) ?? [];
  return { lessons: corrections.map((correction) => ({ rule: `${correction}.`, repeats: 0, contradicts: [] })) };
}

function applyLessons({ draft, lessons }) {
  const applied = lessons.filter(({ lesson }) => corrected(draft, lesson) !== draft);
  const revised = corrected(draft, applied.map(({ lesson }) => lesson).join("\n"));
  return { revised, applied: applied.map(({ number }) => number) };
}

// A correction asks for a new draft. Any other reply is left to Handraise's own reader.
async function pickOutcome({ reply, outcomes }) {
  const outcome = reply.match(CORRECTION) ? "revise" : (await readReply(reply, { outcomes })).outcome;
  return { outcome: outcome ?? "unclear" };
}

export const standIn = scriptedModel(async ({ text, messages, schema }) => {
  const wanted = schema?.properties ?? {};
  if (wanted.lessons) return { json: drawLessons(JSON.parse(messages.at(-1).text)) };
  if (wanted.revised) return { json: applyLessons(JSON.parse(messages.at(-1).text)) };
  if (wanted.outcome) return { json: await pickOutcome(JSON.parse(messages.at(-1).text)) };
  return write(text);
});
