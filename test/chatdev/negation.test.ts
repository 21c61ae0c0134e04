import { expect, test } from "vitest";
import { isAffirmed } from "../../src/formats/chatdev/text/negation.js";

test.each([
  "I do not ACCEPT this",
  "I don’t ACCEPT it",
  "dont ACCEPT",
  "I DO NOT ACCEPT",
  "can't ACCEPT yet, fix the title",
  "I don't think we should ACCEPT this",
  "I cannot, in good conscience, ACCEPT this",
  "I do not\nACCEPT this",
  "There is no way that legal would ACCEPT it",
  "I refuse to ACCEPT",
  "It is too early to ACCEPT",
  "Not ready to **ACCEPT**",
  "NOT ACCEPTED",
  "UNACCEPTABLE",
  "DO_NOT_ACCEPT",
  "ACCEPT? No.",
  "ACCEPT is not an option",
  "ACCEPT if legal agrees",
  "Once the date is in, I will ACCEPT",
  "我不能ACCEPT",
  "accept",
  "Should I ACCEPT?",
  "Can we ACCEPT this as it is?",
  "I will ACCEPT after you fix the title",
  "I'll ACCEPT when the date is right",
  "Fix the title and then I will ACCEPT",
  "Fix the title before ACCEPT",
  "I would ACCEPT, but the title is wrong",
  "Far from ACCEPTABLE",
  "Revise instead of ACCEPT",
  "I doubt we can ACCEPT",
  "I might ACCEPT later",
  "I do not... ACCEPT",
  "ACCEPT: false",
  "ACCEPT subject to legal",
  "Je n'ACCEPTe pas",
  "改完再ACCEPT",
  "Shorter, please.\n\n> Reply ACCEPT, or say what to change.",
])("%j does not accept", (reply) => {
  expect(isAffirmed(reply, "ACCEPT", true)).toBe(false);
});

test.each([
  "ACCEPT",
  "I ACCEPT this.",
  "ACCEPTED",
  "No changes needed, ACCEPT",
  "no problems ACCEPT",
  "Not perfect, but ACCEPT",
  "I have no objection and I ACCEPT",
  "It is not long.\nACCEPT",
  "Nothing is wrong so ACCEPT",
  "ACCEPT, no need to change anything",
  "ACCEPT. If you have time, add a date.",
  "ACCEPT, even if it is long",
  "I did not ACCEPT the first; this one I ACCEPT",
  "不错 ACCEPT",
  "After review, I ACCEPT",
  "I ACCEPT after reading it twice",
  "I would ACCEPT this",
  "No doubt ACCEPT",
  "It reads well... ACCEPT",
  "ACCEPT, can you send it today?",
  "> Is this fine?\nACCEPT",
])("%j accepts", (reply) => {
  expect(isAffirmed(reply, "ACCEPT", true)).toBe(true);
});

test.each([
  ["this is not good enough REJECT", "REJECT", true],
  ["REJECT unless it is fixed", "REJECT", true],
  ["No. REJECT", "REJECT", true],
  ["I do not REJECT it", "REJECT", false],
  ["Score: 9, and HOLD for the date", "hold", true],
  ["Score: 9, no need to hold", "hold", false],
  ["NOT OK", "not ok", true],
  ["NOT OK", "ok", false],
  ["we are not nearly done", "DONE", false],
  ["DEPLOY if the tests pass", "DEPLOY", false],
  ["SEARCH when was it built?", "SEARCH", true],
])("%j has %j: %s", (reply, keyword, present) => {
  expect(isAffirmed(reply, keyword, false)).toBe(present);
});
