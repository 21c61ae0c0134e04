import { createHmac } from "node:crypto";
import type { ChannelCheck, ChannelHost } from "../../delivery/channel.js";
import { deliveryError, retryingOf } from "../../delivery/delivery-error.js";
import type { Question } from "../../questions/types.js";
import type { GitHubSettings } from "../settings.js";
import { parsePayload } from "../shared/call-service.js";
import { isSameSecret, readBody, textResponse } from "../shared/http.js";
import { runCheck } from "../shared/run-check.js";
import type { TicketComment, TicketPost, TicketSystem } from "../tickets/ticket-system.js";
import { GitHubApi } from "./github-api.js";
import { inertTitle, markdownOf, OUR_MARK } from "./markdown.js";

interface Comment {
  id: number;
  issue_url: string;
  body: string | null;
  user: { id: number; type: string } | null;
  performed_via_github_app?: object | null;
  created_at: string;
  updated_at: string;
}

type Repository = { private: boolean; has_issues: boolean; archived: boolean; full_name: string };
type Event = { action: string; comment: Comment; repository: Repository };

const MOST_BYTES = 1024 * 1024;
const MOST_PAGES = 20;
const ISSUE = /^(?:(?:https?:\/\/[^/]+\/)?([\w.-]+\/[\w.-]+)(?:#|\/issues\/|\/pull\/)|#)?([1-9]\d{0,9})$/;

/** The issues of one repository. A ticket is `owner/name#number`, and a person's address is their numeric user id. */
export class GitHubIssues implements TicketSystem {
  readonly type = "github";
  /** A post holds 65,536 characters, and text made of backticks needs two fences as long as itself. */
  readonly room = 20_000;
  readonly #settings: GitHubSettings;
  private readonly api: GitHubApi;
  private readonly repository: string;
  private host: ChannelHost | undefined;
  private hasWarned = false;
  private lastPage: { path: string; etag: string | undefined; comments: Comment[] } | undefined;

  constructor(settings: GitHubSettings) {
    this.#settings = settings;
    this.api = new GitHubApi(settings.token, settings.apiUrl);
    this.repository = settings.repository.toLowerCase();
  }

  attach(host: ChannelHost): void {
    this.host = host;
  }

  async open(title: string, post: TicketPost): Promise<{ ticket: string; at: number }> {
    const issue = { title: inertTitle(title), body: await this.bodyOf(post), labels: this.#settings.labels };
    const path = `/repos/${this.repository}/issues`;
    const { body } = await this.api.call<{ number: number; created_at: string }>("POST", path, { body: issue });
    return { ticket: `${this.repository}#${body.number}`, at: Date.parse(body.created_at ?? "") };
  }

  async comment(ticket: string, post: TicketPost): Promise<{ at: number }> {
    const comment = { body: await this.bodyOf(post) };
    const { body } = await this.api.call<Comment>("POST", `${this.pathOf(ticket)}/comments`, { body: comment });
    return { at: Date.parse(body.created_at ?? "") };
  }

  async close(ticket: string, { status }: Question): Promise<void> {
    const body = { state: "closed", state_reason: status === "decided" ? "completed" : "not_planned" };
    await this.api.call("PATCH", this.pathOf(ticket), { body });
  }

  ticketNamed(name: string): string {
    const [, repository = this.repository, number] = ISSUE.exec(name.trim()) ?? [];
    if (number && repository.toLowerCase() === this.repository) return `${this.repository}#${number}`;
    throw deliveryError(`The question's metadata has to name an issue of ${this.repository}, such as 42.`, {
      retry: false,
    });
  }

  async commentsIn(request: Request): Promise<TicketComment[] | Response> {
    const { webhookSecret } = this.#settings;
    if (!webhookSecret) return textResponse(404, "This channel has no webhookSecret.");
    const body = await readBody(request, MOST_BYTES);
    if (!body) return textResponse(413, "The event is too large.");
    const signature = `sha256=${createHmac("sha256", webhookSecret).update(body).digest("hex")}`;
    if (!isSameSecret(request.headers.get("x-hub-signature-256") ?? "", signature))
      return textResponse(401, "The signature is wrong.");
    const event = parsePayload<Event>(body.toString());
    if (!event) return textResponse(400, "Set the webhook's content type to application/json.");
    const { action, comment, repository } = event;
    const isOurs = repository?.full_name?.toLowerCase() === this.repository;
    if (!comment?.issue_url || !isOurs || !["created", "edited", "deleted"].includes(action ?? "")) return [];
    return this.byPeople([comment]).map((one) => ({
      ...one,
      isEdited: one.isEdited || action !== "created",
      text: action === "deleted" ? "A comment was deleted" : one.text,
    }));
  }

  async commentsSince(time: number): Promise<{ comments: TicketComment[]; until: number }> {
    const since = `${new Date(time).toISOString().slice(0, 19)}Z`;
    const found: Comment[] = [];
    let path: string | undefined =
      `/repos/${this.repository}/issues/comments?sort=updated&direction=asc&per_page=100&since=${since}`;
    for (let page = 0; path !== undefined && page < MOST_PAGES; page++) {
      const known = this.lastPage?.path === path ? this.lastPage : undefined;
      const response = await this.api.call<Comment[]>("GET", path, { etag: known?.etag });
      const comments = Array.isArray(response.body) ? (response.body as Comment[]) : (known?.comments ?? []);
      found.push(...comments);
      // A full page may stay the same while a next one appears, so only a page with room is asked for by its tag.
      if (response.ok && comments.length < 100)
        this.lastPage = { path, etag: response.headers.get("etag") ?? undefined, comments };
      path = this.api.nextPage(response);
    }
    return { comments: this.byPeople(found), until: Date.parse(found.at(-1)?.updated_at ?? "") || time };
  }

  async check(): Promise<ChannelCheck[]> {
    const { name = this.type, webhookSecret } = this.#settings;
    const repository = await runCheck(async () => {
      const { private: isPrivate, has_issues, archived } = await this.checkVisibility();
      if (archived || has_issues === false)
        throw new Error(`${this.repository} is archived, or has issues turned off.`);
      await this.api.call("GET", `/repos/${this.repository}/issues/comments?per_page=1`);
      return `The token can read the issues of ${this.repository}, which is ${isPrivate ? "private" : "PUBLIC"}.`;
    });
    const url = `${this.host?.publicUrl ?? "PUBLIC_URL"}/channels/${name}/events`;
    const webhook = webhookSecret ? ` Send the webhook's issue comments to ${url}, as JSON.` : "";
    return [
      repository,
      { ok: true, message: `Comments are read while \`handraise serve\` or \`handraise worker\` runs.${webhook}` },
    ];
  }

  /** An app can comment in a person's name, and may be the very agent that is asking. */
  private byPeople(comments: Comment[]): TicketComment[] {
    return comments.flatMap(({ id, issue_url, body, user, performed_via_github_app: app, created_at, updated_at }) => {
      if (user?.type !== "User" || app || body?.startsWith(OUR_MARK)) return [];
      const ticket = `${this.repository}#${issue_url.split("/").at(-1)}`;
      const times = { at: Date.parse(created_at), isEdited: updated_at !== created_at };
      return { id: String(id), ticket, from: String(user.id), text: body ?? "", ...times };
    });
  }

  private async bodyOf({ to, paragraphs }: TicketPost): Promise<string> {
    await this.checkVisibility();
    return markdownOf(paragraphs, to === null ? undefined : await this.loginOf(to));
  }

  /** Asked before each post, because a repository can be made public at any time. */
  private async checkVisibility(): Promise<Partial<Repository>> {
    const { body } = await this.api.call<Repository>("GET", `/repos/${this.repository}`);
    if (body.private) return body;
    const warning = `${this.repository} is public, so anyone can read the questions that are posted there.`;
    if (!this.#settings.allowPublic)
      throw deliveryError(`${warning} Nothing is posted until allowPublic is true.`, { retry: false });
    if (!this.hasWarned) this.host?.log.warn({}, warning);
    this.hasWarned = true;
    return body;
  }

  /** A login can be given up and taken by someone else, so it is looked up each time. */
  private async loginOf(id: string): Promise<string | undefined> {
    const advice = "A github contact is the numeric id that `gh api users/LOGIN --jq .id` gives.";
    const unknown = deliveryError(`GitHub has no user with the id "${id}". ${advice}`, { unreachable: true });
    if (!/^\d+$/.test(id)) throw unknown;
    const { body } = await this.api.call<{ login: string }>("GET", `/user/${id}`).catch((error: unknown) => {
      throw retryingOf(error).retry === false ? unknown : error;
    });
    return body.login;
  }

  private pathOf(ticket: string): string {
    return `/repos/${this.ticketNamed(ticket).replace("#", "/issues/")}`;
  }
}
