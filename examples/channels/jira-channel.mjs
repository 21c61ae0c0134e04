import { createHmac, timingSafeEqual } from "node:crypto";
import { deliveryError, tickets } from "handraise/channels";

const MOST_BYTES = 1024 * 1024;

/** Jira Cloud. `email` and `token` are those of an account for this alone, whose id is `accountId`. */
export function jira({ site, project, email, token, accountId, webhookSecret }) {
  async function call(path, body) {
    const response = await fetch(`${site}/rest/api/3/${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Basic ${btoa(`${email}:${token}`)}`, "content-type": "application/json" },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(15_000),
    });
    const { ok, status, headers } = response;
    if (ok) return status === 204 ? {} : response.json();
    const retryAfterMs = Number(headers.get("retry-after")) * 1000;
    throw deliveryError(`Jira said ${status}.`, { retry: status === 429 || status >= 500, retryAfterMs });
  }

  return tickets({
    type: "jira",
    room: 10_000,
    async open(summary, post) {
      const fields = { project: { key: project }, issuetype: { name: "Task" }, summary, description: document(post) };
      const { key } = await call("issue", { fields });
      return { ticket: key, at: Date.parse((await call(`issue/${key}?fields=created`)).fields.created) };
    },
    async comment(ticket, post) {
      return { at: Date.parse((await call(`issue/${ticket}/comment`, { body: document(post) })).created) };
    },
    async close(ticket) {
      const { transitions } = await call(`issue/${ticket}/transitions`);
      const done = transitions.find(({ to }) => to.statusCategory.key === "done");
      if (done) await call(`issue/${ticket}/transitions`, { transition: { id: done.id } });
    },
    ticketNamed(name) {
      if (name.startsWith(`${project}-`) && /^\w+-\d+$/.test(name)) return name;
      throw deliveryError(`That is no issue of ${project}.`, { retry: false });
    },
    async commentsIn(request) {
      if (!(Number(request.headers.get("content-length") ?? NaN) <= MOST_BYTES))
        return new Response(null, { status: 413 });
      const body = Buffer.from(await request.arrayBuffer());
      const expected = Buffer.from(`sha256=${createHmac("sha256", webhookSecret).update(body).digest("hex")}`);
      const given = Buffer.from(request.headers.get("x-hub-signature") ?? "");
      if (given.length !== expected.length || !timingSafeEqual(given, expected))
        return new Response(null, { status: 401 });
      const { webhookEvent, issue, comment } = JSON.parse(body);
      if (comment?.author.accountType !== "atlassian" || comment.author.accountId === accountId) return [];
      const { id, author, created } = comment;
      // A webhook gives the text in wiki markup, where a mention is [~accountid:ID].
      const text = comment.body.replaceAll(/\[~accountid:([^\]]+)\]/g, "@$1");
      const isEdited = webhookEvent !== "comment_created";
      return [{ id, ticket: issue.key, from: author.accountId, text, at: Date.parse(created), isEdited }];
    },
    async check() {
      const ok = (await call("myself")).accountId === accountId;
      return [{ ok, message: ok ? "The token works." : "accountId is not the token's own." }];
    },
  });
}

/** In Atlassian Document Format a text node is never markup, and only a mention node pings. */
function document({ to, paragraphs }) {
  const content = paragraphs.map(({ kind, text }) => ({
    type: kind === "code" ? "codeBlock" : "paragraph",
    content: [{ type: "text", text, ...(kind === "link" && { marks: [{ type: "link", attrs: { href: text } }] }) }],
  }));
  const mention = to ? [{ type: "paragraph", content: [{ type: "mention", attrs: { id: to } }] }] : [];
  return { type: "doc", version: 1, content: [...mention, ...content] };
}
