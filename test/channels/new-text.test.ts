import { expect, test } from "vitest";
import { newText } from "../../src/channels/email/new-text.js";

const LETTER = "[Message from Handraise]\n\nRefund?\n\nChoices:\n- approved\n\n[End of message from Handraise]";
const QUOTE = `On Mon, 7 Jan 2030 at 09:00, Handraise <reviews@example.com> wrote:\n${LETTER.replace(/^/gm, "> ")}`;
const HEADERS =
  "Von: Handraise <reviews@example.com>\nGesendet: Montag, 7. Januar 2030 09:00\nAn: p1\nBetreff: Refund?";

test.each([
  ["text below the quote", `${QUOTE}\n\nApproved`, "Approved"],
  ["text on both sides of the quote", `Approved\n\n${QUOTE}\n\nbut only 120`, "Approved\n\nbut only 120"],
  ["text inside the quote", "Yes\n> Refund?\nnot the postage\n> Choices:", "Yes\n\nnot the postage"],
  ["text right above the attribution", `Approved\n${QUOTE}`, "Approved"],
  ["a line of the person's that ends in a colon", "Yes, apart from this:\n> Refund?", "Yes, apart from this:"],
  ["translated headers and no quote marks", `Ja\r\n\r\n${HEADERS}\r\n\r\n${LETTER}`, "Ja"],
  ["an Original Message rule", `Yes\n\n-----Original Message-----\n${HEADERS}\n\n${LETTER}`, "Yes"],
  ["text below an unmarked quote", `Yes\n\n${HEADERS}\n\n${LETTER}\n\nNo, wait`, "Yes\n\nNo, wait"],
  ["a wrapped last line of our letter", `No\n${LETTER.replace("of message from", "of\nmessage from")}`, "No"],
  ["a signature", `Approved\n\n-- \nP One\nHead of Support\np1@example.com\n\n${QUOTE}`, "Approved"],
  [
    "a legal notice",
    "Approved\n\nThanks,\nP One\n\nThis email is confidential. If you are not the intended recipient, delete it.",
    "Approved",
  ],
  [
    "a long signature",
    "Approved\n\nBest,\nPriya Nair\n(she/her)\nSenior Product Manager, Acme Inc.\nM: (415) 555-0100 | www.acme.example\n12 High Street, London EC1A 2AB",
    "Approved",
  ],
  ["a Danish sign-off", "Approved\n\nMed venlig hilsen\nPeter", "Approved"],
  ["a tagline with a link", "Approved\n\nSent from Mail<https://go.example/?a=1> for Windows 10", "Approved"],
  ["a carrier's tagline", "Approved\n\nSent from my T-Mobile 5G Device", "Approved"],
  ["an unlisted phone's tagline", "Approved\n\nSent from my Fairphone 5 5G", "Approved"],
  ["a company with an exclamation mark", "Approved\n\nRegards,\nSam\nBuyer at Yahoo!", "Approved"],
  ["a mailing list's footer", "Approved\n\n____\nap-team mailing list\nap-team@lists.example.com", "Approved"],
  ["thanks above the answer", "Hi,\nThank you.\nApproved.\nSam", "Hi,\nThank you.\nApproved."],
  ["nothing but a signature", `\n\n-- \nP One\nExample Ltd\n\n${QUOTE}`, ""],
  ["a blank", `\n\nSent from my iPhone\n\n${QUOTE}`, ""],
])("finds the new text with %s", (_, body, expected) => {
  expect(newText(body)).toBe(expected);
});

test.each([
  "Approved\n\nCheers,\nP One\n\nP.S. only if legal agrees",
  "Approved\n--\nleave out the postage",
  "Approved\nThanks\nWAIT",
  "OK\nThanks.\nDeclined.",
  "Approved\n\nThanks\nMAX 500",
  "Approved\n\nThanks\n@legal",
  "Approved\n\nMvh\nPeter\nAfvist",
  "Approved\n\nThanks\nSam\nAbgelehnt",
  "Approved\n\nThanks\nSam\nCFO Approval Required",
  "Approved\n\nThanks\nSam\n25000000",
  "Approved\n\n--\nI Object",
  "Approved\n\nThanks\nSam ✋",
  "Approved\n\nSent from my iPhone DECLINED",
  "Approved\n\nThis email is confidential. If you are not the intended recipient, delete it.\nDo not use it.",
  "Approved\n\nSent from my iPhone so I could not open it",
  "Approved\n\nThis message is confidential so do not publish it",
  "Approved\n\nThanks\n120 EUR",
  "Approved\n\nSent from my Stolen Do Not Pay Phone",
  "OK\n\nThanks\nFor the legal team",
  "OK\nWarning: the external link is suspicious",
  "Approved\n\nThanks\n法務の承認後のみ",
])("keeps what may qualify an answer: %j", (body) => {
  expect(newText(`${body}\n\n${QUOTE}`)).toBe(body);
});

test.each([
  ["an attribution without a date", "but not before 14:00\nHandraise <reviews@example.com> wrote:\n> Refund?", "14:00"],
  ["an attribution without a date", "from 2031 on\nHandraise <reviews@example.com> wrote:\n> Refund?", "2031"],
  ["an attribution without a date", "MAX 2000 at 14:00\nHandraise <reviews@example.com> wrote:\n> Refund?", "MAX"],
  ["an attribution on its line", `Declined. ${QUOTE}`, "Declined"],
  ["a quote", "Send it to p2@example.com in 2031:\n> Refund?", "p2@"],
  ["an unmarked quote", `\n${HEADERS}\nDeclined\n\n${LETTER}`, "Declined"],
  ["a quote", "but send it to p2@example.com by 14:00:\n> Refund?", "p2@"],
  ["a block of headers", `Note: pay p2@example.com instead\n${HEADERS}\n\n${LETTER}`, "instead"],
  [
    "a legal notice",
    "\nOnce legal agrees.\nThis email is confidential. If you are not the intended recipient, delete it.",
    "legal agrees",
  ],
  ["nothing, though it sounds like a notice", "\nThe second parcel is not for the intended recipient", "parcel"],
])("keeps a remark that stands right above %s", (_, rest, kept) => {
  expect(newText(`Approved\n${rest}`)).toContain(kept);
});

test("a signature may start with the sender's name, and is still kept if it holds a remark", () => {
  for (const signature of ["P One", "-P", "P One\nHead of Support | Example Ltd\n+44 20 7946 0000"])
    expect(newText(`Approved\n\n${signature}\n\n${QUOTE}`, "One, P")).toBe("Approved");
  for (const body of ["Approved\n\nP One\nonly the first item", "Approved\n\nP Two", "Ask\nP One", "P One"])
    expect(newText(`${body}\n\n${QUOTE}`, "One, P")).toBe(body);
});

test("reads a very long, repetitive body", () => {
  for (const unit of ["Thanks\n", "a@", "> x\ny:\n", " ", "From: a@b\n"])
    expect(newText(`No\n${unit.repeat(40_000)}:\n${QUOTE}`)).toMatch(/^No/);
});
