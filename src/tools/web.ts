import { z } from "zod";
import { parseJson } from "../base/parse-json.js";
import { count, define, type ToolModule } from "./definition.js";
import { checkPublicAddress } from "./public-address.js";
import { callService, endpoint } from "./service.js";

const SERPER_KEY = "SERPER_DEV_API_KEY";
const JINA_KEY = "JINA_API_KEY";

const text = z.string().catch("");
const found = z.object({ title: text, link: text, snippet: text, date: text, question: text, query: text });
const list = z.array(found).catch([]);
const searchReply = z.object({
  knowledgeGraph: z
    .object({ title: text, type: text, description: text, attributes: z.record(z.string(), text).catch({}) })
    .optional()
    .catch(undefined),
  organic: list,
  peopleAlsoAsk: list,
  relatedSearches: list,
});

function toMarkdown({ knowledgeGraph: known, ...reply }: z.infer<typeof searchReply>): string {
  const lines = (...parts: string[]): string => parts.filter(Boolean).join("\n  ");
  const facts = Object.entries(known?.attributes ?? {}).map(([name, value]) => `${name}: ${value}`);
  const sections = {
    Summary: known ? [lines(known.title, known.type, known.description, ...facts)] : [],
    Results: reply.organic.map(({ title, link, date, snippet }) => lines(`[${title}](${link})`, date, snippet)),
    "Related questions": reply.peopleAlsoAsk.map(({ question, snippet, link }) => lines(question, snippet, link)),
    "Related searches": reply.relatedSearches.map(({ query }) => query),
  };
  const filled = Object.entries(sections).filter(([, items]) => items.length > 0);
  return filled.map(([title, items]) => `## ${title}\n- ${items.join("\n- ")}`).join("\n\n") || "Nothing was found.";
}

export const webTools: ToolModule = {
  web_search: define(
    "Search the web.",
    {
      query: z.string().min(1),
      page: count(1),
      language: z.string().default("en"),
      country: z.string().default("us"),
    },
    async ({ query, page, language, country }, { variable, signal }) => {
      const body = await callService({
        service: "Serper",
        keyName: SERPER_KEY,
        url: endpoint(variable("SERPER_BASE_URL") || "https://google.serper.dev", "search"),
        headers: { "x-api-key": variable(SERPER_KEY) ?? "" },
        json: { q: query, page, hl: language, gl: country },
        signal,
      });
      const reply = searchReply.safeParse(parseJson(body));
      if (!reply.success) throw new Error("Serper's answer is not a page of results.");
      return toMarkdown(reply.data);
    },
    {
      needs: {
        isMet: (variable) => Boolean(variable(SERPER_KEY)),
        advice: `the search service Serper. Set ${SERPER_KEY} to a key from serper.dev.`,
      },
    },
  ),

  read_webpage_content: define(
    "Read a public web page as text.",
    { url: z.string().max(8000) },
    async ({ url }, { variable, signal }) => {
      const { href } = await checkPublicAddress(url);
      const key = variable(JINA_KEY);
      return callService({
        service: "Jina Reader",
        keyName: JINA_KEY,
        url: endpoint(variable("JINA_BASE_URL") || "https://r.jina.ai", href),
        // ChatDev has the whole header in the variable, and Jina's own guide only the key.
        headers: key ? { authorization: key.includes(" ") ? key : `Bearer ${key}` } : {},
        signal,
      });
    },
  ),
};
