import { expect, test } from "vitest";
import { saysKeyword } from "../../src/replies/keywords.js";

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
  "Fix the title first, then ACCEPT",
  "ACCEPT. Wait, no, stop.",
  "Say that we ACCEPT cards",
  "ACCEPT. If you have time, add a date.",
  "ACCEPT, can you send it today?",
])("%j does not accept", (reply) => {
  expect(saysKeyword(reply, "ACCEPT", true)).toBe(false);
});

test.each([
  "ACCEPT",
  "I ACCEPT this.",
  "ACCEPTED",
  "No changes needed, ACCEPT",
  "I have no objection and I ACCEPT",
  "ACCEPT, no need to change anything",
])("%j accepts", (reply) => {
  expect(saysKeyword(reply, "ACCEPT", true)).toBe(true);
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
  ["Yes, DEPLOY it", "DEPLOY", true],
  ["I PUBLISH this, thanks", "PUBLISH", true],
  ["DONE", "DONE", true],
  ["通过", "通过", true],
  ["不通过", "通过", false],
  ["DO_NOT_REJECT", "REJECT", false],
  ["REJECT? No.", "REJECT", false],
  ["No problems so far LAUNCH", "LAUNCH", true],
  ["I don't think the team should LAUNCH", "LAUNCH", false],
  ["LAUNCH. Wait, no, stop.", "LAUNCH", false],
  ["LAUNCH if legal agrees", "LAUNCH", false],
  ["SEARCH when was it built?", "SEARCH", true],
])("%j has %j: %s", (reply, keyword, present) => {
  expect(saysKeyword(reply, keyword, false)).toBe(present);
});
