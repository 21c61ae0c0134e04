import { open } from "handraise";

const pager = {
  name: "pager",
  async deliver({ question, person, answer }) {
    console.log(`To ${person}: ${question.message}`);
    await answer("yes"); // a real channel calls this when the person replies
    return { receipt: "page-1" };
  },
  settled({ question, receipt }) {
    console.log(`Closing ${receipt}: ${question.decision.outcome}`);
  },
};

const hub = await open({ store: ":memory:", channels: [pager] });
await hub.people.put({ id: "p1" });
const { id } = await hub.ask({ message: "Restart the database?", outcomes: ["yes", "no"], to: "p1" });
await hub.waitFor(id);
await hub.close();
