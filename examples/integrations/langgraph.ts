import { Annotation, END, MemorySaver, START, StateGraph } from "@langchain/langgraph";
import { open } from "handraise";
import { askHuman, withQuestions } from "handraise/langgraph";

const hub = await open({ store: ":memory:" }); // or connect(url)

const graph = new StateGraph(Annotation.Root({ draft: Annotation<string>(), approved: Annotation<boolean>() }))
  .addNode("review", async ({ draft }) => {
    const answer = await askHuman({
      message: "Publish this?",
      content: draft,
      outcomes: ["approved", "rejected"],
      edit: true,
    });
    return { approved: answer.approved, draft: String(answer.content) };
  })
  .addNode("publish", ({ draft }) => {
    console.log(`Published: ${draft}`);
    return {};
  })
  .addEdge(START, "review")
  .addConditionalEdges("review", ({ approved }) => (approved ? "publish" : END))
  .compile({ checkpointer: new MemorySaver() }); // SqliteSaver or PostgresSaver, to outlive the process

const article = withQuestions(hub, graph, { name: "article", ask: { deadline: "1d" } });
const thread = { configurable: { thread_id: "tides" } };

const { questions } = await article.invoke({ draft: "Tides follow the sun." }, { ...thread, wait: false });

// Normally someone answers from the inbox, Slack, email or `handraise answer`.
for (const { id } of questions) {
  await hub.answer(id, { by: "p1", outcome: "approved", edited: "Tides follow the moon." });
}

await Promise.all([article.resume(thread), article.resume(thread)]); // Published: Tides follow the moon.
await hub.close();
