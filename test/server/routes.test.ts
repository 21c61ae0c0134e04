import { createECDH } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Validator } from "@seriousme/openapi-schema-validator";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { expect, it } from "vitest";
import { partsOf } from "../../src/hub/parts.js";
import { defineFlow, type Hub, loadFlow } from "../../src/index.js";
import type { Role } from "../../src/server/index.js";
import { listTables, pagesOf, storedJobs } from "../../src/store/catalog.js";
import { fakeClock } from "../../src/testing/index.js";
import { pushService } from "../channels/support/push-service.js";
import { chain, literal, write } from "../chatdev/workflows.js";
import { CLIENT, signIn, startProvider } from "../sso/provider.js";
import { describeStores } from "../support/stores.js";
import { memo, openSocket, REFUND, startServer, uploadOf } from "./support.js";

const ROLES = ["stranger", "agent", "reviewer", "admin"] as const;
const OPEN = ROLES;
const EVERYONE = ["agent", "reviewer", "admin"];
const PEOPLE = ["reviewer", "admin"];
const ASKERS = ["agent", "admin"];
const ADMINS = ["admin"];

const KEYS = { p256dh: createECDH("prime256v1").generateKeys("base64url"), auth: "A".repeat(22) };
const SMALL = { name: "small", kind: "small", action: "allow" } as const;

/** Who may call each route, and a request that works. `{question}` and the like are made afresh for each call. */
const TABLE: Record<string, [roles: readonly string[], request?: { id?: string; query?: string; body?: unknown }]> = {
  "GET /healthz": [OPEN],
  "GET /openapi.json": [OPEN],
  "GET /metrics": [ADMINS],
  "POST /v1/sessions": [OPEN, { body: { code: "{code}" } }],
  "GET /v1/sso/sign-in": [OPEN, { query: "to=questions&fresh=true" }],
  "GET /v1/sso/callback": [OPEN, { query: "state=unknown&code=unknown" }],
  "GET /v1/sso/sign-out": [OPEN],
  "DELETE /v1/sessions/current": [EVERYONE],
  "GET /v1/me": [EVERYONE],
  "GET /v1/tokens": [ADMINS],
  "POST /v1/tokens": [ADMINS, { body: { for: "other", role: "agent", label: "ci", expiresIn: "1d" } }],
  "DELETE /v1/tokens/{id}": [ADMINS, { id: "{token}" }],
  "POST /v1/sign-in-links": [ADMINS, { body: { for: "p2" } }],

  "POST /v1/questions": [ASKERS, { body: { ...REFUND, kind: "refund", tags: ["a"], to: "p1", deadline: "1d" } }],
  "GET /v1/questions": [EVERYONE, { query: "status=all&kind=refund&search=order&assignee=p1&order=urgent&brief=true" }],
  "GET /v1/attention": [ADMINS],
  "GET /v1/kinds": [EVERYONE, { query: "status=all" }],
  "GET /v1/counts": [EVERYONE],
  "GET /v1/questions/{id}": [EVERYONE, { id: "{decided}", query: "wait=0" }],
  "GET /v1/questions/{id}/details": [EVERYONE, { id: "{gate}" }],
  "GET /v1/questions/{id}/history": [EVERYONE, { id: "{decided}" }],
  "GET /v1/questions/{id}/deliveries": [EVERYONE, { id: "{question}" }],
  "GET /v1/attachments/{id}": [EVERYONE, { id: "{attachment}" }],
  "POST /v1/questions/{id}/answers": [PEOPLE, { id: "{question}", body: { text: "yes" } }],
  "POST /v1/answers": [PEOPLE, { body: { items: [{ id: "{question}", outcome: "approved" }, { id: "qnone" }] } }],
  "POST /v1/questions/{id}/preview": [PEOPLE, { id: "{question}", body: { text: "no" } }],
  "POST /v1/questions/{id}/reveal": [PEOPLE, { id: "{question}" }],
  "POST /v1/questions/{id}/claim": [PEOPLE, { id: "{question}" }],
  "POST /v1/questions/{id}/release": [PEOPLE, { id: "{question}" }],
  "POST /v1/questions/{id}/decline": [PEOPLE, { id: "{question}", body: { note: "Not mine." } }],
  "POST /v1/questions/{id}/hand-over": [PEOPLE, { id: "{question}", body: { to: "p2" } }],
  "POST /v1/questions/{id}/comments": [EVERYONE, { id: "{question}", body: { text: "Which order?" } }],
  "POST /v1/questions/{id}/withdraw": [ASKERS, { id: "{question}", body: { reason: "Moot." } }],
  "POST /v1/questions/{id}/spend": [ASKERS, { id: "{own}", body: { within: "1h" } }],
  "POST /v1/questions/{id}/report": [
    ASKERS,
    { id: "{spent}", body: { claim: "{claim}", status: "failed", result: 1 } },
  ],
  "POST /v1/withdrawals": [ASKERS, { body: { ids: ["{question}", "qnone"] } }],
  "POST /v1/questions/{id}/verdict": [ASKERS, { id: "{decided}", body: { correct: true, note: "Paid." } }],

  "GET /v1/flows": [ASKERS],
  "GET /v1/flows/{name}": [ASKERS, { id: "memo" }],
  "POST /v1/flows/{name}/pause": [ADMINS, { id: "other", body: { reason: "A bad deploy." } }],
  "GET /v1/paused-flows": [ASKERS],
  "POST /v1/flows/{name}/resume": [ADMINS, { id: "other" }],
  "POST /v1/runs": [ASKERS, { body: { flow: "memo", inputs: { text: "hello" }, key: "k" } }],
  "GET /v1/runs": [EVERYONE, { query: "flow=memo&limit=5" }],
  "GET /v1/runs/{id}": [EVERYONE, { id: "{run}" }],
  "GET /v1/runs/{id}/history": [EVERYONE, { id: "{run}" }],
  "GET /v1/runs/{id}/graph": [EVERYONE, { id: "{run}" }],
  "GET /v1/run-flows": [EVERYONE],
  "GET /v1/runs/{id}/source": [ASKERS, { id: "{run}" }],
  "POST /v1/runs/{id}/restart": [ASKERS, { id: "{failed}" }],
  "GET /v1/runs/{id}/state": [ASKERS, { id: "{run}" }],
  "POST /v1/runs/{id}/resume": [EVERYONE, { id: "{run}" }],
  "POST /v1/runs/{id}/retry": [ASKERS, { id: "{failed}" }],
  "POST /v1/runs/{id}/cancel": [ASKERS, { id: "{run}", body: { reason: "Moot." } }],

  "GET /v1/lessons": [PEOPLE, { query: "status=all&kind=memo&search=cite" }],
  "POST /v1/lessons": [ADMINS, { body: { text: "Be brief.", kind: "memo" } }],
  "POST /v1/lessons/recall": [ASKERS, { body: { kind: "memo", query: "sources" } }],
  "GET /v1/lessons/{id}": [PEOPLE, { id: "{lesson}" }],
  "DELETE /v1/lessons/{id}": [ADMINS, { id: "{lesson}" }],
  "GET /v1/lessons/{id}/conflicts": [PEOPLE, { id: "{lesson}" }],
  "PATCH /v1/lessons/{id}": [PEOPLE, { id: "{lesson}", body: { text: "Cite two sources." } }],
  "POST /v1/lessons/{id}/accept": [PEOPLE, { id: "{lesson}" }],
  "POST /v1/lessons/{id}/retire": [PEOPLE, { id: "{lesson}" }],
  "POST /v1/lessons/{id}/restore": [PEOPLE, { id: "{retired}" }],

  "GET /v1/rules": [ADMINS, { query: "version=1" }],
  "PUT /v1/rules": [ADMINS, { body: { rules: [SMALL, { kind: "big", action: "ask", to: "finance", quorum: 2 }] } }],
  "GET /v1/rules/history": [ADMINS, { query: "limit=5" }],
  "POST /v1/rules/test": [ADMINS, { body: { question: { kind: "small", asker: "bot" } } }],
  "GET /v1/rules/suggestions": [ADMINS, {}],
  "POST /v1/rules/replay": [ADMINS, { body: { rules: "- action: refuse", kind: "refund" } }],
  "GET /v1/grants": [PEOPLE, { query: "status=all&by=p1" }],
  "GET /v1/grants/{id}": [PEOPLE, { id: "{grant}" }],
  "GET /v1/grants/{id}/decisions": [PEOPLE, { id: "{grant}" }],
  "POST /v1/grants/{id}/revoke": [PEOPLE, { id: "{grant}" }],
  "GET /v1/oversight": [ADMINS],
  "GET /v1/oversight/decisions": [ADMINS, { query: "source=rule&verdict=none" }],
  "POST /v1/oversight/decisions/{id}/mark": [
    PEOPLE,
    { id: "{granted}", body: { verdict: "wrong", note: "Too much." } },
  ],
  "POST /v1/oversight/pause": [ADMINS, { body: { reason: "An incident." } }],
  "POST /v1/oversight/resume": [ADMINS],

  "GET /v1/push": [PEOPLE],
  "POST /v1/push/subscribe": [PEOPLE, { body: { endpoint: "{device}", keys: KEYS } }],
  "POST /v1/push/unsubscribe": [PEOPLE, { body: { endpoint: "none" } }],
  "GET /v1/names": [PEOPLE],
  "GET /v1/people": [ADMINS, { query: "all=true&group=finance&skill=tax" }],
  "GET /v1/contacts": [ADMINS, { query: "channel=email&address=P1@example.com" }],
  "GET /v1/people/{id}": [PEOPLE, { id: "p1" }],
  "PUT /v1/people/{id}": [PEOPLE, { id: "p1", body: { timeZone: "Europe/Paris" } }],
  "GET /v1/channels/linkable": [PEOPLE],
  "POST /v1/people/{id}/invite": [PEOPLE, { id: "p1", body: { channel: "pager" } }],
  "POST /v1/people/{id}/deactivate": [ADMINS, { id: "p3" }],
  "DELETE /v1/people/{id}": [ADMINS, { id: "{person}" }],
  "POST /v1/audit/checkpoint": [ADMINS],
  "POST /v1/audit/verify": [ADMINS, { body: {} }],
  "POST /v1/erase": [ADMINS, { body: { question: "{decided}", reason: "Request 7" } }],
  "POST /v1/people/import": [ADMINS, { body: { roster: "id,groups\np4,legal\n", name: "team.csv" } }],
  "POST /v1/people/record": [ADMINS, { body: { items: [{ person: "p1", topic: "tax", correct: true }] } }],
  "POST /v1/people/rank": [ADMINS, { body: { message: "A tax matter", topic: "tax" } }],
  "POST /v1/people/route": [ADMINS, { body: { to: "finance" } }],

  "GET /v1/stats": [ADMINS, { query: "since=7d&kind=refund" }],
  "GET /v1/autopilot": [ADMINS, { query: "kind=refund" }],
  "POST /v1/autopilot/mode": [ADMINS, { body: { mode: "shadow", kind: "refund" } }],
  "POST /v1/autopilot/reset": [ADMINS, { body: { kind: "refund" } }],
  "GET /v1/deliveries": [ADMINS, { query: "channel=pager" }],
  "POST /v1/deliveries/replay": [ADMINS, { body: { channel: "pager" } }],
  "POST /v1/deliveries/revoke": [ADMINS, { body: { person: "p1" } }],
  "POST /v1/channels/check": [ADMINS],
  "POST /v1/channels/test": [ADMINS, { body: { channel: "pager" } }],
  "GET /v1/events": [EVERYONE],
  "GET /v1/audit": [ADMINS, { query: "type=question.asked&actor=bot" }],

  "POST /mcp": [ASKERS, { body: { jsonrpc: "2.0", id: 1, method: "ping" } }],
  "POST /mcp/{name}": [ASKERS, { id: "bank" }],
  "GET /mcp/{name}": [ASKERS, { id: "bank" }],
  "DELETE /mcp/{name}": [ASKERS, { id: "bank" }],
  "GET /api/workflows": [EVERYONE],
  "GET /api/workflows/{file}/get": [EVERYONE, { id: "sign-off.yaml" }],
  "GET /api/workflows/{file}/desc": [EVERYONE, { id: "sign-off.yaml" }],
  "GET /api/vuegraphs/{name}": [EVERYONE, { id: "sign-off" }],
  "GET /api/sessions/{session_id}/download": [EVERYONE, { id: "{launched}" }],
  "GET /api/sessions/{session_id}/artifacts/{artifact_id}": [EVERYONE, { id: "{artifact}" }],
  "POST /api/workflow/execute": [
    EVERYONE,
    { body: { yaml_file: "sign-off.yaml", task_prompt: "Hi", session_id: "{session}" } },
  ],
  "POST /api/uploads/{session_id}": [EVERYONE, { id: "{session}", body: uploadOf("note.txt") }],
};

const HEADERS = {
  "POST /mcp": { accept: "application/json, text/event-stream", "content-type": "application/json" },
};

const broken = defineFlow("broken").start("work", () => {
  throw new Error("the bank is down");
});

/** With `tenant`, the callers and all that they have made are that tenant's. */
async function world(store: string, tenant?: string) {
  const signOff = await loadFlow(fileURLToPath(new URL("../../examples/demo/sign-off.yaml", import.meta.url)));
  const note = { type: "function", config: { name: "note" } };
  const processors = { note: (text, { workspace }) => writeFileSync(join(workspace, "note.txt"), text) ?? text };
  const maker = await loadFlow(write(chain([literal("a", "Hi"), literal("b", "Bye")], { process: note })).file, {
    functions: { processors },
  });
  const pager = {
    name: "pager",
    tenants: "all" as const,
    deliver: async () => {},
    invite: (code) => ({ instructions: `Dial ${code}.` }),
    check: async () => [{ ok: true, message: "It rings." }],
  };
  const service = await pushService();
  const account = (org: string) => ({ org, email: "p1@example.com", email_verified: true });
  const { issuer, register } = await startProvider({
    acme: account("acme"),
    globex: account("globex"),
    own: account("own"),
  });
  const oidc = { issuer, ...CLIENT, roles: { admin: "*" }, claims: { tenant: "org" }, defaultTenant: "own" };
  const served = await startServer(
    { store, clock: fakeClock(new Date()), flows: [memo, broken, signOff, maker], channels: [pager, service.settings] },
    { rateLimit: false, oidc },
  );
  register(served.url);
  const { server, stranger, url } = served;
  const hub = tenant ? served.hub.tenant(tenant) : served.hub;
  const as = async (name: string, role: Role, own = { tenant }) =>
    served.withToken((await server.tokens.create({ for: name, role, ...own })).token);
  const admin = tenant ? await as("admin", "admin") : served.admin;
  await hub.people.put({ id: "p1", groups: ["finance"], skills: ["tax"], contacts: { email: "p1@example.com" } });
  for (const id of ["p2", "p3"]) await hub.people.put({ id });
  const [agent, reviewer] = [await as("bot", "agent"), await as("p1", "reviewer")];
  const ask = async (more = {}) => (await agent.post("/v1/questions", { ...REFUND, ...more })).body;
  const start = async (flow: string) => (await agent.post("/v1/runs", { flow })).body;
  const precedent = await ask({ kind: "refund", content: "Arrived broken", autopilot: { maxError: 0.05 } });
  await hub.answer(precedent.id, { by: "p1", outcome: "approved" });
  await hub.idle();
  /** Only its holder can use a session, so one is made for whoever is about to call. */
  let holder = agent;
  const launch = async () => {
    const opened = await openSocket(url, holder.headers);
    await holder.post("/api/workflow/execute", {
      yaml_file: "flow.yaml",
      task_prompt: "Hi",
      session_id: opened.sessionId,
    });
    return opened;
  };
  await hub.rules.set([SMALL]);
  await ask({ kind: "small" });
  let grants = 0;
  /** A new grant, and a question that it has decided. */
  const granted = async () => {
    const same = { kind: "again", content: ++grants, grants: true };
    await hub.oversight.resume();
    await reviewer.post(`/v1/questions/${(await ask(same)).id}/answers`, { outcome: "approved", grant: { uses: 2 } });
    return ask(same);
  };
  let asker = agent;
  let lessons = 0;
  const lesson = async () => (await hub.lessons.add({ text: `Cite source ${++lessons}.`, kind: "memo", by: "p1" })).id;
  let spent: string;
  const own = async () => {
    const { id } = (await asker.post("/v1/questions", REFUND)).body;
    return (await hub.answer(id, { by: "p1", text: "yes" })).question.id;
  };
  const makers: Record<string, () => Promise<string>> = {
    question: async () => (await ask()).id,
    decided: async () => (await hub.answer((await ask()).id, { by: "p1", text: "yes" })).question.id,
    attachment: async () => (await ask({ attachments: [{ name: "a.txt", data: "aGk=" }] })).attachments[0].id,
    gate: async () => (await start("memo")).questions[0].id,
    run: async () => (await start("memo")).id,
    failed: async () => (await start("broken")).id,
    own,
    spent: async () => spent,
    async claim() {
      spent = await own();
      return (await hub.questions.spend(spent)).claim;
    },
    device: async () => service.newDevice("").subscription.endpoint,
    lesson,
    person: async () => (await hub.people.put({ id: "p9" })).id,
    grant: async () => (await granted()).decision.evidence.grant,
    granted: async () => (await granted()).id,
    retired: async () => (await hub.lessons.retire(await lesson())).id,
    token: async () => (await server.tokens.create({ for: "other", role: "agent", tenant })).id,
    code: async () => (await server.tokens.link({ for: "p2", role: "reviewer", tenant })).url.split("#")[1],
    session: async () => (await openSocket(url, holder.headers)).sessionId,
    launched: async () => (await launch()).sessionId,
    async artifact() {
      const { sessionId, next } = await launch();
      return `${sessionId}/artifacts/${(await next("artifact_created")).events[0].attachment_id}`;
    },
  };
  const fill = async (text: string) => {
    const [mark, name] = /\{(\w+)\}/.exec(text) ?? [];
    return mark ? text.replace(mark, await makers[name]()) : text;
  };
  /** The table's request for a route, with its fixtures made. */
  const requestFor = async (route: string, role = "agent") => {
    holder = role === "reviewer" ? reviewer : agent;
    asker = role === "admin" ? admin : agent;
    const [method, template] = route.split(" ");
    const { id = "", query = "", body } = TABLE[route][1] ?? {};
    const filled = body && !(body instanceof FormData) ? JSON.parse(await fill(JSON.stringify(body))) : body;
    const pathWith = (given: string, search = query) => `${template.replace(/\{.+\}/, given)}?${search}`;
    return { method, template, id: await fill(id), query, body: filled, pathWith };
  };
  const api = (await stranger.get("/openapi.json")).body;
  return { callers: { stranger, agent, reviewer, admin }, requestFor, api, served, as };
}

/** So that a field which the document leaves out fails the test. */
function closed(schema: unknown): unknown {
  if (typeof schema !== "object" || schema === null) return schema;
  if (Array.isArray(schema)) return schema.map(closed);
  const copy = Object.fromEntries(Object.entries(schema).map(([key, value]) => [key, closed(value)]));
  return copy.type === "object" && copy.properties ? { additionalProperties: false, ...copy } : copy;
}

/** All of a named tenant's rows and jobs, a line each. */
async function storedOf(hub: Hub) {
  await hub.idle();
  return partsOf(hub).foundation.store.snapshot(async (snapshot) => {
    const lines = (await storedJobs(snapshot)).map(({ key }) => key);
    for (const table of await listTables(snapshot)) {
      for await (const page of pagesOf(snapshot, table)) lines.push(...page.map((row) => JSON.stringify(row)));
    }
    return lines;
  });
}

it("publishes valid OpenAPI 3.1 whose routes and roles are exactly those of the table", async () => {
  const { api } = await world(":memory:");
  const validator = new Validator();
  expect(await validator.validate(structuredClone(api))).toEqual({ valid: true });
  expect(validator.version).toBe("3.1");
  const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ route: `${method.toUpperCase()} ${path}`, ...operation })),
  );
  const sorted = (roles: readonly string[]) => [...(roles.length > 0 ? roles : OPEN)].sort();
  expect(Object.fromEntries(operations.map((one) => [one.route, sorted(one["x-roles"])]))).toEqual(
    Object.fromEntries(Object.entries(TABLE).map(([route, [roles]]) => [route, sorted(roles)])),
  );
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
});

describeStores("every route", ({ newStore }) => {
  it("serves the roles of the table as the document says, and refuses all others", async () => {
    const { callers, requestFor, api } = await world(newStore());
    const ajv = addFormats(new Ajv2020({ strict: false, inlineRefs: false, code: { optimize: false } })).addSchema(
      closed(api) as object,
      "api",
    );
    for (const [route, [allowed]] of Object.entries(TABLE)) {
      let request: Awaited<ReturnType<typeof requestFor>> | undefined;
      for (const role of ROLES) {
        const isOwn = / \/api\/|spend$|report$/.test(route) && allowed.includes(role);
        if (isOwn || !request) request = await requestFor(route, isOwn ? role : undefined);
        const { method, template, id, body, pathWith } = request;
        const label = `${route} as ${role}`;
        const verb = route === "GET /v1/events" ? "HEAD" : method;
        const response = await callers[role].send(verb, pathWith(id), body, HEADERS[route]);
        if (!allowed.includes(role)) {
          expect.soft(response.status, label).toBe(role === "stranger" ? 401 : 403);
          continue;
        }
        // These need an MCP server and a session, which the tests in test/gating have.
        if (template === "/mcp/{name}") continue;
        const documented = api.paths[template][method.toLowerCase()].responses[response.status];
        expect.soft(documented, `${label}: ${response.text.slice(0, 300)}`).toBeDefined();
        if (documented?.content?.["application/json"]?.schema) {
          const at = [
            "paths",
            template,
            method.toLowerCase(),
            "responses",
            response.status,
            "content",
            "application/json",
          ];
          const pointer = at.map((part) => encodeURIComponent(String(part).replaceAll("/", "~1"))).join("/");
          ajv.validate({ $ref: `api#/${pointer}/schema` }, response.body);
          expect.soft(ajv.errors, label).toBeNull();
        }
        // A write may have used its fixtures up.
        if (method !== "GET") request = undefined;
      }
    }
  });

  it("shows and changes nothing of one tenant for another, even to callers of the same names", async () => {
    const { callers, requestFor, api, served, as } = await world(newStore(), "acme");
    const outsiders = [{ role: "admin", tenant: undefined, caller: served.admin }];
    for (const tenant of ["globex", undefined]) {
      for (const id of ["p1", "p2", "p3"]) await (tenant ? served.hub.tenant(tenant) : served.hub).people.put({ id });
      for (const [role, name] of Object.entries({ agent: "bot", reviewer: "p1", admin: "admin" }))
        outsiders.push({ role, tenant, caller: await as(name, role as Role, { tenant }) });
    }
    const attempts = [];
    for (const [template, methods] of Object.entries(api.paths)) {
      for (const [method, { "x-roles": listed, "x-operator-only": isOperators }] of Object.entries(methods)) {
        const route = `${method.toUpperCase()} ${template}`;
        // Its code is a credential of the tenant's, whoever sends it.
        if (route === "POST /v1/sessions") continue;
        const { id, body, pathWith, query } = await requestFor(route);
        const roles = listed.length > 0 ? listed : OPEN;
        const verb = route === "GET /v1/events" ? "HEAD" : method.toUpperCase();
        // Without its filters too, since a list then shows the most.
        for (const path of new Set([pathWith(id), pathWith(id, query.includes("status=all") ? "status=all" : "")])) {
          const send = (caller) => caller.send(verb, path, body, HEADERS[route]);
          attempts.push({ route, roles, isOperators, path, sent: path + JSON.stringify(body), send });
        }
      }
    }
    const before = await storedOf(served.hub.tenant("acme"));
    const ids = [...new Set(before.join().match(/(?<=")[a-z][0-9a-z]{19}(?=")/g))];
    const secrets = [...ids, "acme", "Cite source", "Arrived broken", "p1@example.com", "finance"];
    const namesARecord = ({ path }) => ids.some((id) => path.includes(id));

    for (const attempt of attempts) {
      const { route, roles, isOperators, sent, send } = attempt;
      for (const { role, tenant, caller } of outsiders.filter(({ role }) => roles.includes(role))) {
        const { status, text } = await send(caller);
        const label = `${route} as ${role} of ${tenant}: ${text.slice(0, 200)}`;
        // They set rules that name this group themselves.
        const shown = secrets.filter(
          (one) =>
            text.includes(one) && !sent.includes(one) && !(one === "finance" && /rules|audit|oversight/.test(route)),
        );
        expect.soft(shown, label).toEqual([]);
        expect.soft(status, label).toBeLessThan(500);
        if (namesARecord(attempt)) expect.soft([400, 404], label).toContain(status);
        if (isOperators) expect.soft(status, label).toBe(tenant ? 403 : 200);
      }
    }
    // A verified address that is on acme's roster makes nobody acme's.
    const question = attempts.find(({ route }) => route === "GET /v1/questions/{id}");
    for (const account of ["globex", "own"]) {
      const browser = await signIn(served.url, account, "?to=questions");
      expect([browser.me.id, browser.me.tenant ?? "own"]).toEqual(["p1@example.com", account]);
      expect((await question.send(browser)).status).toBe(404);
    }
    expect(await storedOf(served.hub.tenant("acme"))).toEqual(before);
    expect((await question.send(await signIn(served.url, "acme"))).status).toBe(200);

    // The same requests work for the tenant itself, so it was the tenant that they failed on.
    const own = attempts.filter(namesARecord).filter(({ route }, at, all) => route !== all[at - 1]?.route);
    expect(own.length).toBeGreaterThan(30);
    for (const { route, roles, send } of own) {
      const { status, text } = await send(callers[ROLES.find((role) => roles.includes(role))]);
      expect.soft(status, `${route}: ${text.slice(0, 200)}`).toBeLessThan(300);
    }
  }, 180_000);

  it("refuses a bad id, parameter or field as the caller's mistake, and never fails", async () => {
    const { callers, requestFor } = await world(newStore());
    const odd = ["a\0b\ud800", -1, [{}]];
    for (const route of Object.keys(TABLE).filter((name) => name !== "GET /v1/events")) {
      const { method, template, id, query, body, pathWith } = await requestFor(route);
      const attempts: Array<[string, unknown]> = [];
      if (template.includes("{")) attempts.push([pathWith("%00"), body], [pathWith("%E0%A4%A"), body]);
      for (const name of query ? [...new URLSearchParams(query).keys(), "cursor"] : [])
        attempts.push([pathWith(id, `${name}=a%00b`), body]);
      if (method !== "GET") attempts.push([pathWith(id), "[]"], [pathWith(id), '{"a":']);
      for (const name of Object.keys(body ?? {}))
        for (const value of odd) attempts.push([pathWith(id), { ...body, [name]: value }]);
      for (const [path, sent] of attempts) {
        const { status, text } = await callers.admin.send(method, path, sent, HEADERS[route]);
        expect.soft(status, `${method} ${path} ${JSON.stringify(sent)}: ${text.slice(0, 200)}`).toBeLessThan(500);
      }
    }
  });
});
