import { oneLine } from "../../base/printable.js";
import { Turns } from "../../base/turns.js";
import { deliveryError } from "../../delivery/delivery-error.js";
import { callService, type ServiceResponse, withoutEndSlash } from "../shared/call-service.js";
import { retryAfterOf } from "../shared/http.js";

const SHORTEST_PAUSE_MS = 60_000;

/** GitHub's REST API. Its errors tell the outbox whether and when to try again. */
export class GitHubApi {
  readonly #token: string;
  private readonly base: string;
  private readonly turns = new Turns();

  constructor(token: string, apiUrl = "https://api.github.com") {
    this.#token = token;
    this.base = withoutEndSlash(apiUrl);
  }

  /** One request at a time, as GitHub asks. With `etag`, status 304 says that nothing has changed, and is free. */
  async call<Body>(
    method: string,
    path: string,
    { body, etag }: { body?: object; etag?: string } = {},
  ): Promise<ServiceResponse<Body>> {
    const headers = {
      accept: "application/vnd.github+json",
      authorization: `Bearer ${this.#token}`,
      "user-agent": "handraise",
      "x-github-api-version": "2022-11-28",
      ...(etag && { "if-none-match": etag }),
    };
    const send = (): Promise<ServiceResponse<Body>> =>
      callService("GitHub", this.base + path, { method, headers, body });
    const response = await this.turns.take("", send);
    if (response.ok || response.status === 304) return response;
    throw failure(response);
  }

  /** The path of a list's next page. The token is sent to no other address than the API's. */
  nextPage({ headers }: ServiceResponse<unknown>): string | undefined {
    const [, url] = /<([^>]+)>;\s*rel="next"/.exec(headers.get("link") ?? "") ?? [];
    return url?.startsWith(`${this.base}/`) ? url.slice(this.base.length) : undefined;
  }
}

function failure(response: ServiceResponse<{ message?: string }>): Error {
  const { status, headers, body } = response;
  const said = `GitHub said ${status}${body.message ? `: ${oneLine(body.message, 200)}` : ""}.`;
  const isSpent = headers.get("x-ratelimit-remaining") === "0";
  if (status === 429 || (status === 403 && (isSpent || headers.has("retry-after") || /rate limit/i.test(said)))) {
    const untilReset = isSpent ? Number(headers.get("x-ratelimit-reset")) * 1000 - Date.now() : 0;
    return deliveryError(said, {
      retryAfterMs: retryAfterOf(response) || (untilReset > 0 ? untilReset : SHORTEST_PAUSE_MS),
    });
  }
  if (status === 401) return deliveryError(`${said} Check the token.`);
  if (status >= 500) return deliveryError(said);
  const advice =
    status < 400
      ? " The repository or issue has moved. Name it as it is now."
      : status === 422
        ? ""
        : " Check that it exists, and that the token may read and write the repository's issues.";
  return deliveryError(said + advice, { retry: false });
}
