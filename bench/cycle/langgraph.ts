import { randomUUID } from "node:crypto";
import { Annotation, Command, END, interrupt, START, StateGraph } from "@langchain/langgraph";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { type Contender, Drafts, publish } from "./contender.js";

const State = Annotation.Root({
  ticket: Annotation<number>,
  text: Annotation<string>,
  verdict: Annotation<string>,
  published: Annotation<string>,
});

async function saverFor(store: string): Promise<{ checkpointer: SqliteSaver | PostgresSaver; close(): Promise<void> }> {
  if (store.includes("://")) {
    const checkpointer = PostgresSaver.fromConnString(store);
    await checkpointer.setup();
    return { checkpointer, close: () => checkpointer.end() };
  }
  const checkpointer = SqliteSaver.fromConnString(store);
  checkpointer.db.pragma("journal_mode = WAL");
  checkpointer.db.pragma("synchronous = FULL");
  return { checkpointer, close: async () => void checkpointer.db.close() };
}

/** The interrupt has a node of its own, as its docs advise, since a node runs again when it is resumed. */
export default async function openLangGraph(store: string): Promise<Contender> {
  const drafts = new Drafts();
  const { checkpointer, close } = await saverFor(store);
  const graph = new StateGraph(State)
    .addNode("draft", ({ ticket }) => ({ text: drafts.take(ticket) }))
    .addNode("review", ({ text }) => ({ verdict: interrupt({ message: "Publish this?", content: text }) }))
    .addNode("publish", ({ text }) => ({ published: publish(text) }))
    .addEdge(START, "draft")
    .addEdge("draft", "review")
    .addConditionalEdges("review", ({ verdict }) => (verdict === "approved" ? "publish" : END))
    .addEdge("publish", END)
    .compile({ checkpointer });
  return {
    async cycle(draft: string): Promise<unknown> {
      const config = { configurable: { thread_id: randomUUID() }, durability: "sync" as const };
      await graph.invoke({ ticket: drafts.put(draft) }, config);
      return (await graph.invoke(new Command({ resume: "approved" }), config)).published;
    },
    close,
  };
}
