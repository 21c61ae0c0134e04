import { z } from "zod";
import { HandraiseError } from "../../base/errors.js";
import { deciderOf } from "../../questions/decider.js";
import type { Grant, RulesInput, TrialQuestion } from "../../rules/types.js";
import { ADMINS, type ApiRoute, type Call, PEOPLE, route } from "../http/route.js";
import { pageOf } from "../schemas/records.js";
import { paging, questionInput } from "../schemas/requests.js";
import {
  automaticDecision,
  draft,
  explanation,
  grant,
  oversightStatus,
  replay,
  ruleSet,
  source,
  suggestion,
  verdict,
} from "../schemas/rules.js";

/** A reviewer has only the grants that they gave. */
function granterOf({ caller }: Call): string | undefined {
  return caller.role === "admin" ? undefined : caller.id;
}

function findGrant(call: Call): Promise<Grant> {
  return call.parts.grants.get(call.id, granterOf(call));
}

/** A reviewer may mark what a grant of theirs decided. */
async function markable(call: Call): Promise<string> {
  if (call.caller.role === "admin") return call.id;
  const question = await call.parts.lifecycle.find(call.id).catch(() => undefined);
  const { decision } = question?.progress ?? {};
  if (question?.id === call.id && decision && deciderOf(decision).grant && decision.by === call.caller.id)
    return call.id;
  throw new HandraiseError("not_found", "No grant of yours decided a question with that id. Give the whole id.");
}

export const ruleRoutes: ApiRoute[] = [
  route({
    name: "getRules",
    method: "get",
    path: "/v1/rules",
    summary: "Get the rules in force, or an earlier version",
    roles: ADMINS,
    query: z.strictObject({ version: z.coerce.number().int().min(0).optional() }),
    returns: ruleSet,
    handle: ({ hub, query }) => hub.rules.get(query.version),
  }),
  route({
    name: "setRules",
    method: "put",
    path: "/v1/rules",
    summary: "Replace all the rules. 409 if `ifVersion` is no longer the current one",
    roles: ADMINS,
    body: z.strictObject({ ...draft, ifVersion: z.int().min(0).optional() }),
    size: "content",
    returns: ruleSet,
    handle: ({ hub, caller, body: { rules, ...options } }) =>
      hub.rules.set(rules as RulesInput, { ...options, by: caller.id }),
  }),
  route({
    name: "listRuleVersions",
    method: "get",
    path: "/v1/rules/history",
    summary: "List the versions of the rules, newest first, with who changed what",
    roles: ADMINS,
    query: z.strictObject({ ...paging, limit: paging.limit.describe("Default 20.") }),
    returns: pageOf(ruleSet),
    handle: ({ hub, query }) => hub.rules.history(query),
  }),
  route({
    name: "testRules",
    method: "post",
    path: "/v1/rules/test",
    summary: "See which rule would apply to a question, and why. Nothing is stored",
    roles: ADMINS,
    body: z.strictObject({
      ...draft,
      rules: draft.rules.optional().meta(draft.rules.meta() ?? {}),
      question: questionInput.omit({ attachments: true }).extend({ asker: z.string() }).partial(),
    }),
    size: "content",
    returns: explanation,
    handle: ({ hub, body: { question, rules, file } }) =>
      hub.rules.test(question as TrialQuestion, { rules: rules as RulesInput | undefined, file }),
  }),
  route({
    name: "replayRules",
    method: "post",
    path: "/v1/rules/replay",
    summary: "See what a draft of the rules would have changed in the stored history",
    roles: ADMINS,
    body: z.strictObject({ ...draft, kind: z.string().optional() }),
    size: "content",
    returns: replay,
    handle: ({ hub, body: { rules, ...options } }) => hub.rules.replay(rules as RulesInput, options),
  }),
  route({
    name: "suggestRules",
    method: "get",
    path: "/v1/rules/suggestions",
    summary: "List rules that people have in effect been following, each with its evidence",
    roles: ADMINS,
    query: z.strictObject({ kind: z.string().optional() }),
    returns: z.object({ items: z.array(suggestion) }),
    handle: async ({ hub, query }) => ({ items: await hub.rules.suggest(query) }),
  }),
  route({
    name: "listGrants",
    method: "get",
    path: "/v1/grants",
    summary: "List grants, newest first. A reviewer gets their own",
    roles: PEOPLE,
    query: z
      .strictObject({
        status: z.enum(["active", "all"]).describe("Default `active`."),
        by: z.string(),
        kind: z.string(),
        ...paging,
      })
      .partial(),
    returns: pageOf(grant),
    handle(call) {
      const { by = granterOf(call) } = call.query;
      const isAnothers = by !== undefined && call.caller.identities.resolve(by) !== call.caller.id;
      return call.caller.role !== "admin" && isAnothers
        ? { items: [], next: null }
        : call.hub.grants.list({ ...call.query, by });
    },
  }),
  route({
    name: "getGrant",
    method: "get",
    path: "/v1/grants/{id}",
    summary: "Get a grant",
    roles: PEOPLE,
    returns: grant,
    handle: (call) => findGrant(call),
  }),
  route({
    name: "listGrantDecisions",
    method: "get",
    path: "/v1/grants/{id}/decisions",
    summary: "List what a grant has decided, newest first",
    roles: PEOPLE,
    query: z.strictObject(paging),
    returns: pageOf(automaticDecision),
    handle: async (call) => call.hub.grants.decisions((await findGrant(call)).id, call.query),
  }),
  route({
    name: "revokeGrant",
    method: "post",
    path: "/v1/grants/{id}/revoke",
    summary: "End a grant. An admin may end anyone's",
    roles: PEOPLE,
    returns: grant,
    handle: async (call) => call.hub.grants.revoke((await findGrant(call)).id, { by: call.caller.id }),
  }),
  route({
    name: "getOversight",
    method: "get",
    path: "/v1/oversight",
    summary: "See whether automatic decisions are paused, and how each source and rule has done",
    roles: ADMINS,
    returns: oversightStatus,
    handle: ({ hub }) => hub.oversight.status(),
  }),
  route({
    name: "listAutomaticDecisions",
    method: "get",
    path: "/v1/oversight/decisions",
    summary: "List all that was decided without a person, newest first",
    roles: ADMINS,
    query: z
      .strictObject({
        source,
        kind: z.string(),
        rule: z.string(),
        grant: z.string(),
        by: z.string(),
        verdict: z.enum([...verdict.options, "none"]),
        ...paging,
      })
      .partial(),
    returns: pageOf(automaticDecision),
    handle: ({ hub, query }) => hub.oversight.list(query),
  }),
  route({
    name: "markAutomaticDecision",
    method: "post",
    path: "/v1/oversight/decisions/{id}/mark",
    summary: "Say whether a question was decided rightly. A reviewer may for their own grants",
    roles: PEOPLE,
    body: z.strictObject({ verdict, note: z.string().optional() }),
    returns: automaticDecision,
    handle: async (call) => call.hub.oversight.mark(await markable(call), { ...call.body, by: call.caller.id }),
  }),
  route({
    name: "pauseAutomaticDecisions",
    method: "post",
    path: "/v1/oversight/pause",
    summary: "Send everything back to people: no rule allows, and no grant or autopilot decides",
    roles: ADMINS,
    body: z.strictObject({ reason: z.string().optional() }),
    returns: oversightStatus,
    handle: ({ hub, body, caller }) => hub.oversight.pause({ ...body, by: caller.id }),
  }),
  route({
    name: "resumeAutomaticDecisions",
    method: "post",
    path: "/v1/oversight/resume",
    summary: "Let rules, grants and autopilot decide again",
    roles: ADMINS,
    returns: oversightStatus,
    handle: ({ hub, caller }) => hub.oversight.resume({ by: caller.id }),
  }),
];
