import { scriptedModel } from "handraise/testing";

// Stands in for a language model. It writes one kind of sentence, and understands one kind of correction.
const CORRECTION = /say (\w+), not (\w+)/gi;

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

export const standIn = scriptedModel(({ text, messages, schema }) => {
  const wanted = schema?.properties ?? {};
  if (wanted.lessons) return { json: drawLessons(JSON.parse(messages.at(-1).text)) };
  if (wanted.revised) return { json: applyLessons(JSON.parse(messages.at(-1).text)) };
  return schema ? new Error("The stand-in cannot read replies.") : write(text);
});
