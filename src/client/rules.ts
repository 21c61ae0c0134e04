import type { QuestionInput } from "../questions/types.js";
import type { GrantsApi, OversightApi, RuleSuggestion, RulesApi } from "../rules/types.js";
import type { Connection } from "./connection.js";

export function rulesApi(connection: Connection, toBody: (question: QuestionInput) => Promise<object>): RulesApi {
  return {
    set: (rules, { by: _by, ...options } = {}) => connection.json("PUT", "v1/rules", { body: { ...options, rules } }),
    get: (version) => connection.json("GET", "v1/rules", { query: { version } }),
    history: (query) => connection.json("GET", "v1/rules/history", { query }),
    async test({ attachments: _attachments, ...question }, options) {
      const body = { ...options, question: await toBody(question as QuestionInput) };
      return connection.json("POST", "v1/rules/test", { body });
    },
    replay: (rules, options) => connection.json("POST", "v1/rules/replay", { body: { ...options, rules } }),
    suggest: async (query) =>
      (await connection.json<{ items: RuleSuggestion[] }>("GET", "v1/rules/suggestions", { query })).items,
  };
}

export function grantsApi(connection: Connection): GrantsApi {
  const at = (id: string): string => `v1/grants/${encodeURIComponent(id)}`;
  return {
    list: (query) => connection.json("GET", "v1/grants", { query }),
    get: (id) => connection.json("GET", at(id)),
    decisions: (id, query) => connection.json("GET", `${at(id)}/decisions`, { query }),
    revoke: (id) => connection.json("POST", `${at(id)}/revoke`),
  };
}

export function oversightApi(connection: Connection): OversightApi {
  return {
    list: (query) => connection.json("GET", "v1/oversight/decisions", { query }),
    mark: (id, { by: _by, ...body }) =>
      connection.json("POST", `v1/oversight/decisions/${encodeURIComponent(id)}/mark`, { body }),
    status: () => connection.json("GET", "v1/oversight"),
    pause: ({ reason } = {}) => connection.json("POST", "v1/oversight/pause", { body: { reason } }),
    resume: () => connection.json("POST", "v1/oversight/resume"),
  };
}
