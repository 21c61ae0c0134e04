import { open } from "handraise";

const hub = await open({ store: ":memory:" });
const [acme, globex] = [hub.tenant("acme"), hub.tenant("globex")];

await acme.people.put({ id: "p1", groups: ["finance"] });
await acme.ask({ message: "Refund this order?", outcomes: ["approved", "rejected"], to: { groups: ["finance"] } });

console.log((await acme.questions.list()).items.length); // 1
console.log((await globex.questions.list()).items.length); // 0
await hub.close();
