import { open } from "handraise";
import { fakeClock } from "handraise/testing";

const clock = fakeClock();
const hub = await open({ store: ":memory:", clock, routing: { fallback: "leads" } });
for (const id of ["p1", "p2", "p3", "p4"]) await hub.people.put({ id, groups: ["finance"] });
await hub.people.put({ id: "lead", groups: ["leads"] });

const { id } = await hub.ask({
  message: "Pay this invoice?",
  content: { amount: 4800, iban: "XX00 1234 5678" },
  sensitive: ["iban"],
  outcomes: ["approved", "rejected"],
  to: { groups: ["finance"], best: true },
  requester: "p1",
  quorum: { approvals: 2, excludeRequester: true },
  remind: "1h",
  escalate: ["2h", { after: "4h", to: "leads" }],
  deadline: "1d",
});

for (const wait of ["0h", "2h", "4h", "18h"]) {
  await clock.advance(wait);
  const { status, assignees } = await hub.questions.get(id);
  console.log(status, assignees.join(" "));
}
await hub.close();
