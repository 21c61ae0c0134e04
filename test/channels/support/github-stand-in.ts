import { createHmac } from "node:crypto";
import { marked } from "marked";
import { sha256 } from "../../../src/base/hash.js";
import { github } from "../../../src/channels/index.js";
import { partsOf } from "../../../src/hub/parts.js";
import type { FakeClock } from "../../../src/testing/index.js";
import { listen } from "./http.js";

const LOGINS = { 501: "p1", 502: "p2", 599: "stranger" };
export const githubUser = (person: string) => Object.keys(LOGINS).find((id) => LOGINS[id] === person);
const refuse = (status: number, message: string, headers = {}) => Response.json({ message }, { status, headers });

/** A post as it is drawn: its text, and the text outside code, where GitHub looks for mentions and references. */
export function drawn(markdown: string) {
  const parts: Array<{ text: string; isCode: boolean }> = [];
  marked.walkTokens(marked.lexer(markdown), ({ type, text }) => {
    if (["code", "codespan", "text", "html"].includes(type)) parts.push({ text, isCode: type.startsWith("code") });
  });
  const join = (some: typeof parts) => some.map(({ text }) => text).join("\n");
  return { text: join(parts), active: join(parts.filter(({ isCode }) => !isCode)) };
}

/** One repository's issues, on loopback. Its clock moves a second with each change. */
export async function githubStandIn() {
  let seconds = 0;
  const now = () => `${new Date(Date.UTC(2030, 0, 1, 0, 0, ++seconds)).toISOString().slice(0, 19)}Z`;
  const add = (issue: number, body: string, user: object, more = {}) => {
    const time = now();
    const issue_url = `${url}/repos/Acme/reviews/issues/${issue}`;
    const comment = { id: seconds, issue, issue_url, body, user, created_at: time, updated_at: time, ...more };
    repo.comments.push(comment);
    return comment;
  };
  function list({ url: address, headers }: Request) {
    const next = new URL(address);
    const { since = "", per_page = 30, page = 1 } = Object.fromEntries(next.searchParams);
    const all = repo.comments.filter(({ updated_at }) => updated_at >= since);
    const size = Math.min(Number(per_page), 100);
    const items = all.sort((a, b) => a.updated_at.localeCompare(b.updated_at)).slice((+page - 1) * size, +page * size);
    const etag = `"${sha256(JSON.stringify(items))}"`;
    if (headers.get("if-none-match") === etag) return new Response(null, { status: 304 });
    repo.listsCharged++;
    next.searchParams.set("page", String(+page + 1));
    return Response.json(items, {
      headers: { etag, ...(all.length > +page * size && { link: `<${next}>; rel="next"` }) },
    });
  }
  const { url } = await listen(async (request) => {
    const { method, headers } = request;
    const path = new URL(request.url).pathname.replace("/repos/acme/reviews", "REPO");
    const body = method === "GET" ? {} : await request.json();
    if (!headers.get("user-agent")) return refuse(403, "Please make sure your request has a User-Agent header");
    if (headers.get("authorization") !== "Bearer github-secret") return refuse(401, "Bad credentials");
    const fault = repo.fault?.();
    if (fault) return fault;
    if (body.body?.length > 65_536 || body.title?.length > 256) return refuse(422, "Validation Failed");
    if (path === "REPO") return Response.json({ private: repo.isPrivate, has_issues: true, archived: false });
    if (path === "REPO/issues/comments") return list(request);
    if (path === "REPO/issues") return Response.json(repo.open(body), { status: 201 });
    const login = LOGINS[path.replace("/user/", "")];
    if (login) return Response.json({ login });
    const issue = repo.issues[Number(/^REPO\/issues\/(\d+)/.exec(path)?.[1]) - 1];
    if (!issue) return refuse(404, "Not Found");
    if (method === "PATCH") return Response.json(Object.assign(issue, body));
    // The token is p1's own, as a personal access token is.
    const comment = add(issue.number, body.body, { id: 501, type: "User" }, { isOurs: true });
    await repo.announce(comment);
    return Response.json(comment, { status: 201 });
  });
  const repo = {
    settings: { type: "github", repository: "Acme/reviews", token: "github-secret", apiUrl: url } as const,
    webhook: "",
    isPrivate: true,
    listsCharged: 0,
    issues: [],
    comments: [],
    fault: undefined as (() => Response | undefined) | undefined,
    refuse,
    open(fields: object) {
      repo.issues.push({ ...fields, number: repo.issues.length + 1, state: "open", created_at: now() });
      return repo.issues.at(-1);
    },
    write: (person: string, issue: number, text: string, more = {}) =>
      add(issue, text, { id: Number(githubUser(person)), type: "User" }, more),
    edit: (comment, body: string) => Object.assign(comment, { body, updated_at: now() }),
    async announce(comment, action = "created", secret = "webhook-secret") {
      if (!repo.webhook) return;
      const body = JSON.stringify({ action, comment, repository: { full_name: "Acme/reviews" } });
      const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
      const headers = { "x-github-event": "issue_comment", "x-hub-signature-256": signature };
      return (await fetch(repo.webhook, { method: "POST", headers, body })).status;
    },
    /** What the channel has posted, oldest first. */
    posts: () =>
      [...repo.issues.map((one) => ({ ...one, issue: one.number })), ...repo.comments.filter(({ isOurs }) => isOurs)]
        .sort((a, b) => a.created_at.localeCompare(b.created_at))
        .map(({ issue, body = "" }) => ({ issue, ...drawn(body) })),
  };
  return repo;
}

export function githubDriver(transport: "webhook" | "polling") {
  return async () => {
    const repo = await githubStandIn();
    const settings = { ...repo.settings, webhookSecret: "webhook-secret", pollEvery: "5m", tenants: ["acme"] };
    let clock: FakeClock;
    let last: object;
    const tell = async () => void (transport === "webhook" ? await repo.announce(last) : await clock.advance("5m"));
    return {
      settings,
      channel: github(settings),
      contacts: (person: string) => ({ github: githubUser(person) }),
      secrets: ["github-secret", "webhook-secret"],
      connect({ hub, url }) {
        clock = partsOf(hub).foundation.clock as FakeClock;
        if (transport === "webhook") repo.webhook = `${url}/channels/github/events`;
      },
      /** Someone hears of an issue's posts from when they are first mentioned on it. */
      messages(person: string) {
        const followed = new Set<number>();
        const heard = repo.posts().filter(({ issue, active }) => {
          if (active.includes(`@${person}`)) followed.add(issue);
          return followed.has(issue);
        });
        return heard.map(({ issue, text }) => ({
          text,
          reply({ by, text }) {
            last = repo.write(by, issue, text);
            return tell();
          },
        }));
      },
      setDown(isDown: boolean) {
        repo.fault = isDown ? () => new Response("", { status: 503 }) : undefined;
      },
      repeat: tell,
    };
  };
}
