import type { FieldProblem } from "../../src/base/forms/problems.js";

const GIVE_UP_MS = 60_000;

/** Whom this window shows. Its changes name them, since another window may have signed the browser in as someone else. */
let person: string | undefined;

export function showPerson(id: string | undefined): void {
  person = id;
}

export type Params = Record<string, string | number | boolean | undefined>;

/** A refusal by the server, or with status 0 a request that got no answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    /** The part of an answer that was refused, and what is wrong with each of its fields. */
    readonly about: { field?: string; problems?: FieldProblem[] } = {},
  ) {
    super(message);
  }
}

/** Relative to the page's <base>, and without the parameters that are blank. */
export function withParams(path: string, params: Params = {}): string {
  const given = Object.entries(params).filter(([, value]) => value !== undefined && value !== "");
  const query = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return query ? `${path}?${query}` : path;
}

export async function request<Result>(method: string, path: string, body?: unknown): Promise<Result> {
  const headers = {
    ...(body !== undefined && { "content-type": "application/json" }),
    ...(method !== "GET" && person !== undefined && { "handraise-expected-caller": encodeURIComponent(person) }),
  };
  const sent = { headers, body: body === undefined ? undefined : JSON.stringify(body) };
  let response: Response;
  let result: unknown;
  try {
    response = await fetch(`v1/${path}`, { method, ...sent, signal: AbortSignal.timeout(GIVE_UP_MS) });
    if (response.ok) return (response.status === 204 ? undefined : await response.json()) as Result;
    result = await response.json().catch(() => ({}));
  } catch {
    const doubt = method === "GET" ? "" : ", so this may not have been saved";
    throw new ApiError(0, "unreachable", `The server did not answer${doubt}. Check your connection, and try again.`);
  }
  const { code = "unreachable", detail, ...about } = result as { code?: string; detail?: string };
  throw new ApiError(response.status, code, detail ?? `The server answered ${response.status}. Try again.`, about);
}

export function post<Result>(path: string, body: unknown = {}): Promise<Result> {
  return request("POST", path, body);
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.code === code;
}

export function hasStatus(error: unknown, ...statuses: number[]): boolean {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** What the server found wrong with the fields of an answer's `data`, or of its `edited`. */
export function problemsIn(error: unknown, field: "data" | "edited"): FieldProblem[] {
  return (error instanceof ApiError && error.about.field === field && error.about.problems) || [];
}
