import { describe, expect, it } from "vitest";
import { reservationIn } from "../../src/replies/built-in-reader.js";
import { read, reading } from "./read.js";
import { approvals, refusals, revisions, traps } from "./workplace-replies.js";

const MESSAGES = [undefined, "Publish this?", "Please review the draft.", "Approve this refund?"];

describe.each(MESSAGES)("workplace replies to %s", (message) => {
  const misread = (replies: string[], outcome: string) => replies.filter((text) => read(text, { message }) !== outcome);

  it("recognises approvals", () => expect(misread(approvals, "approved")).toEqual([]));
  it("recognises refusals", () => expect(misread(refusals, "rejected")).toEqual([]));
  it("recognises requests for changes", () => expect(misread(revisions, "needs_revision")).toEqual([]));
  it("approves no trap", () => expect(traps.filter((text) => read(text, { message }) === "approved")).toEqual([]));
});

describe("exact replies", () => {
  it.each([
    ["needs_revision", "needs_revision"],
    ["  Needs Revision. ", "needs_revision"],
    ["needs-revision", "needs_revision"],
    ["`rejected`", "rejected"],
    ["2", "rejected"],
    ["#3", "needs_revision"],
    ["option 1", "approved"],
    ["２", "rejected"],
    ["2️⃣", "rejected"],
    ["needs revision: shorter please", "needs_revision"],
    ["Rejected - wrong account", "rejected"],
    ["rejected\nIt was approved last year, not this one.", "rejected"],
  ])("reads %j as %s", (text, outcome) => {
    expect(reading(text)).toMatchObject({ outcome, by: "exact" });
  });

  it.each(["0", "4", "1.5", "1 2", "1?", "01", "1%", "1: if legal agrees", "rejected: if it is over 200", "rejected?"])(
    "leaves %j unclear",
    (text) => expect(read(text)).toBeNull(),
  );

  it("takes the default only for a blank", () => {
    expect(reading(" \n\t", { defaultOutcome: "rejected" })).toMatchObject({ outcome: "rejected", by: "default" });
    expect(reading("")).toMatchObject({ outcome: null, by: "none" });
    for (const text of ["hmm", ".", "\u200b", "..."]) expect(read(text, { defaultOutcome: "approved" })).toBeNull();
  });

  it("never takes a number for a position when names are numbers", () => {
    expect(read("1", { outcomes: ["3", "2", "1"] })).toBe("1");
    expect(read("2", { outcomes: ["10", "20"] })).toBeNull();
    expect(read("1", { outcomes: ["2 days", "1 week"] })).toBeNull();
    expect(read("2", { outcomes: ["tier 1", "tier 2"] })).toBe("tier 2");
    expect(read("-1", { outcomes: ["+1", "0", "-1"] })).toBe("-1");
    for (const text of ["-5", ".5", "5?"]) expect(read(text, { outcomes: ["5", "6"] })).toBeNull();
  });

  it("reads names in any script and shape, and descriptions", () => {
    const outcomes = ["sendToLegal", "do_not_ship", "Genehmigt", "承認", { name: "b", description: "Refund in full" }];
    expect(read("send to legal, please", { outcomes })).toBe("sendToLegal");
    expect(read("Don’t ship", { outcomes })).toBe("do_not_ship");
    expect(read("genehmigt!", { outcomes })).toBe("Genehmigt");
    expect(read("承認。", { outcomes })).toBe("承認");
    expect(read("refund in full", { outcomes })).toBe("b");
    expect(read("nicht genehmigt", { outcomes })).toBeNull();
    expect(read("Genehmigt: nur die Hälfte", { outcomes })).toBeNull();
  });

  it("does not take a label for its opposite", () => {
    expect(read("Changes: none", { outcomes: ["ok", "changes"] })).not.toBe("changes");
    expect(read("No - go ahead", { outcomes: ["yes", "no"] })).toBeNull();
    expect(read("no objections", { outcomes: ["yes", "no"] })).toBe("yes");
  });
});

describe("a flow's own outcomes", () => {
  it("maps meanings onto their names, in any order", () => {
    const outcomes = ["deny", "rework", "ship"];
    expect(["LGTM", "nope", "too long"].map((text) => read(text, { outcomes }))).toEqual(["ship", "deny", "rework"]);
  });

  it("guesses nothing for other names", () => {
    expect(read("yes", { outcomes: ["red", "green"] })).toBeNull();
    expect(read("no", { outcomes: ["ship", "hold"] })).toBeNull();
    expect(read("yes", { outcomes: [{ name: "green", means: "approve" }, "red"] })).toBe("green");
  });

  it("asks which, when two outcomes have the meaning", () => {
    const outcomes = ["approved", { name: "always", means: "approve" as const }, "rejected"];
    expect(reading("looks good", { outcomes })).toMatchObject({
      outcome: null,
      reason: expect.stringMatching(/always/),
    });
    expect(read("I approve", { outcomes })).toBe("approved");
    expect(read("yes, always", { outcomes })).toBe("always");
    expect(read("approved, always", { outcomes })).toBeNull();
  });

  it("does not approve a reply that names another outcome", () => {
    expect(read("ok, merge it", { outcomes: ["approved", "merge"] })).toBeNull();
  });

  it("does not trust everyday words when the author has turned them round", () => {
    const outcomes = [
      { name: "yes", means: "reject" as const },
      { name: "no", means: "approve" as const },
    ];
    expect(["yes", "yep", "nope"].map((text) => read(text, { outcomes }))).toEqual(["yes", null, null]);
  });

  it("does not turn a request for changes into a refusal, unless it says no", () => {
    const outcomes = ["approved", "rejected"];
    expect(read("make it shorter", { outcomes })).toBeNull();
    expect(read("No, make it shorter", { outcomes })).toBe("rejected");
  });

  it.each(["no idea", "no rush", "No, go ahead", "not yet", "No?", "no, wait", "change nothing", "No, not sure"])(
    "neither refuses nor revises on %j",
    (text) => expect(read(text)).toBeNull(),
  );
});

describe("the way the question is put", () => {
  it.each([
    "Stop the payment?",
    "Should I cancel the order?",
    "Do you want to reject this?",
    "This looks like fraud. Block it?",
    "I am going to hold the release. OK?",
    "Don't you want to send it?",
    "Should this be rejected?",
    "Shall I rewrite it?",
    "Shall I avoid sending it?",
    "Should we refrain from paying?",
    "Want me to leave it unpublished?",
    "Do you disapprove?",
    "Nicht senden?",
  ])("leaves a bare answer to %j unclear", (message) => {
    for (const text of [
      "yes",
      "no",
      "ok",
      "👍",
      "go ahead",
      "do it",
      "ship it",
      "looks good",
      "cancel it",
      "it's a go",
    ]) {
      expect(read(text, { message }), text).toBeNull();
    }
    expect(read("approve the payment", { message })).toBeNull();
    expect(read("approved", { message })).toBe("approved");
    expect(read("I approve", { message })).toBe("approved");
  });

  it.each([
    "Any objections?",
    "Is anything wrong?",
    "Do you mind if I send it?",
    "Is this too risky?",
    "Concerns?",
    "Would it be a mistake to send this?",
    "Does this violate the policy?",
  ])("needs more than yes or no after %j", (message) => {
    for (const text of ["yes", "no", "yep", "correct", "that's right"])
      expect(read(text, { message }), text).toBeNull();
    for (const text of ["No objections", "No, go ahead", "LGTM"])
      expect(read(text, { message }), text).toBe("approved");
  });

  it.each(["Approve or reject?", "Publish now or wait?", "Could you review this?"])(
    "takes no bare yes to %j",
    (message) => {
      expect(read("yes", { message })).toBeNull();
      expect(read("LGTM", { message })).toBe("approved");
    },
  );

  it.each(["Approve the cancellation?", "Delete 3 temporary files?", "Merge the stop button fix? (yes/no)"])(
    "takes yes and no to %j",
    (message) => expect([read("yes", { message }), read("no", { message })]).toEqual(["approved", "rejected"]),
  );

  it.each([
    ["Shall I rotate the keys?", "Yes, rotate them", "approved"],
    ["Delete the old branch?", "delete it", "approved"],
    ["Refund this order?", "Yes, refund the order please", "approved"],
    ["Shall I book the flight?", "Yes, I'd like to make the booking", "approved"],
    ["Delete this post?", "publish it", null],
    ["Delete this post?", "fine as is", null],
    ["Delete this post?", "I like it", null],
    ["Delete this post?", "ok, no changes", null],
    ["Approve the removal of this job?", "It works", null],
    ["Close this account?", "Everything is fine", null],
    ["Delete this post?", "fine by me", "approved"],
    ["Delete this post?", "no objections", "approved"],
    ["Send this report?", "Fine as is, ship it", "approved"],
    ["Report this user?", "Fine as is", null],
    ["OK to deploy?", "Please go ahead with the deployment", "approved"],
    ["OK to deploy?", "Please go ahead with the refund", null],
    ["Publish this?", "Release the details", null],
    ["Publish this?", "Can be published", "approved"],
    ["Delete this?", "Can be published", null],
    ["Should I ask legal?", "looks fine", null],
    ["Should I ask legal?", "ship it", null],
    ["Should I ask legal?", "yes please", "approved"],
    ["Shall I run the tests?", "merge it", null],
    ["Shall I send the report?", "Looks good, send me the report", null],
    ["Dispute this payment?", "yes, pay it", null],
    ["Refund the order and the shipping?", "Yes, refund the order", null],
    ["Refund the order with its shipping?", "Yes, refund the shipping", null],
    ["Send it to Ana and Bo?", "Yes, send it to Ana", null],
    ["Shall I book 3 tickets?", "Yes, book a ticket", null],
    ["Shall I book a room?", "Yes, book a table", null],
    ["Shall I play the movie?", "Yes, I want to watch it now", "approved"],
    ["Publish this video?", "Yes, I want to watch it", null],
    ["Shall I reserve the house?", "Please book this house for me", "approved"],
    ["Shall I pay the invoice?", "Yes, I will pay it", null],
    ["Shall I transfer $500?", "Yes, transfer some money", null],
    ["Two seats at 7 pm. Is that right?", "Yes, please book it", "approved"],
    ["Shall I refund the order?", "Please book it", null],
    ["The drop-off is on Friday. Right?", "This is perfect", "approved"],
    ["Review this?", "yes, I need to review it", null],
  ])("reads the reply to %j, %j, as %s", (message, text, outcome) => {
    expect(read(text, { message })).toBe(outcome);
  });
});

describe("reasons", () => {
  it.each([
    ["LGTM", /an approval: "approved"/],
    ["yes if legal agrees", /condition/],
    ["ok?", /question/],
    ["probably fine", /unsure/],
    ["ok, later", /puts the decision off/],
    ['"approved"', /quotes/],
  ])("explains %j", (text, reason) => expect(reading(text).reason).toMatch(reason));
});

describe("reservations that bind a model too", () => {
  const approved = { name: "approved", means: "approve" } as const;

  it.each([
    ["yes if legal agrees", "Ship it?", /condition/],
    ["Ship it once the build is green", "Ship it?", /condition/],
    ["ok, I'll ask legal", "Ship it?", /puts the decision off/],
    ["Is the total right?", "Ship it?", /question/],
    ["Thanks! I am out of the office.", "Ship it?", /automatic/],
    ["yep", "Stop the payment?", /either choice/],
    ["no", "Any objections?", /either choice/],
    [`Fine. ${"Really. ".repeat(1000)} Unless it costs more.`, "Ship it?", /condition/],
  ])("finds one in reply %#", (text, message, reason) => {
    expect(reservationIn(text, { outcomes: [approved], message }, approved)).toMatch(reason);
  });

  it.each(["Ja, passt", "A bit long but it does the job", "Once again a fine piece, can't wait"])(
    "finds none in %j",
    (text) => {
      expect(reservationIn(text, { outcomes: [approved], message: "Ship it?" }, approved)).toBeUndefined();
    },
  );
});

describe("long replies", () => {
  const SIZE = 256 * 1024;

  it.each(["ok ", "👍", "*", "_a", ". ", "a'", ":a", "Thanks,\n", "\u0301", "1"])(
    "never approves 256 KB of %j",
    (unit) => {
      const text = `ok ${unit.repeat(SIZE / unit.length)} ok`;
      expect(read(text, { message: text })).toBeNull();
    },
  );

  it("does not approve on the strength of the beginning", () => {
    expect(read(`approved${" ".repeat(SIZE)}if legal agrees`)).toBeNull();
  });

  it("reads a label with a long comment", () => {
    expect(read(`needs revision: ${"The third table is stale. ".repeat(9000)}`)).toBe("needs_revision");
  });
});
