import { open } from "handraise";

const hub = await open({ store: ":memory:" });
await hub.people.put({ id: "p1", skills: { billing: 0.9 } });
await hub.people.put({ id: "p2", skills: { shipping: 0.8 } });
await hub.people.record({ person: "p2", message: "Parcel lost at customs", topic: "shipping", correct: true });

const question = await hub.ask({ message: "Resend a lost parcel?", outcomes: ["approved", "rejected"], to: "best" });
console.log(question.assignments); // p2, and why

await hub.answer(question.id, { by: "p2", outcome: "approved" });
await hub.people.verdict(question.id, { correct: true });
console.log(await hub.people.trackRecord("p2"));
await hub.close();
