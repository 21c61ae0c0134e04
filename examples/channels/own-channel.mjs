import { open } from "handraise";
import { briefing } from "handraise/channels";

const pager = {
  name: "pager",
  async deliver({ question, person, answer }) {
    const { message, content, remarks, facts, version } = briefing(question);
    console.log(`To ${person}: ${message}`);
    if (content) console.log(content.text);
    for (const { heading, text } of remarks) console.log(`${heading}: ${text}`);
    for (const { text } of facts) console.log(text);
    await answer({ text: "yes", version }); // a real channel calls this when the person replies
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
