import type { Room } from "../../base/byte-budget.js";
import { HandraiseError, isHandraiseError, messageOf } from "../../base/errors.js";
import { asStage } from "../../base/long-turns.js";
import { toPlainJson } from "../../base/values.js";
import type { Question } from "../../questions/types.js";
import { type Caller, partyOf } from "../access/caller.js";
import type { IncomingRequest } from "../access/gatekeeper.js";
import { Visibility } from "../access/visibility.js";
import { type BodySize, parseJson, readBytes } from "./body.js";
import { admitted, type ServerContext } from "./context.js";
import { type Problem, problemResponse, toProblem } from "./problems.js";
import type { ApiRoute, Call } from "./route.js";
import { readQuery, validate } from "./validate.js";

export async function json(value: unknown, status = 200, headers: Record<string, string> = {}): Promise<Response> {
  const all = { ...headers, "content-type": "application/json" };
  const plain = await asStage(() => toPlainJson(value));
  return new Response(await asStage(() => JSON.stringify(plain)), { status, headers: all });
}

/** Origin, credential, role, size, shape: in that order, so that a stranger's body is never read. */
export async function dispatch(
  server: ServerContext,
  route: ApiRoute,
  given: IncomingRequest,
  id: string,
): Promise<{ response: Response; caller?: Caller }> {
  let context = server;
  const { gatekeeper } = server;
  const { limits } = server.parts.foundation;
  const { request } = given;
  const incoming = { ...given, tokenInQuery: route.chatdev };
  let visibility: Visibility | undefined;
  let room: Room | undefined;
  const readBody = (size: BodySize): Promise<Buffer> =>
    readBytes(request, size, limits, (bytes) => {
      room = context.bodies.claim(visibility ? partyOf(visibility.caller) : "", bytes);
      return room.ready;
    });
  try {
    if (route.method !== "get") gatekeeper.checkOrigin(request);
    if (route.roles !== "open") {
      const caller = await gatekeeper.admit(incoming, route.roles);
      if (route.operatorOnly && caller.tenant !== undefined) {
        throw new HandraiseError("forbidden", "This concerns the whole server, so it is only for the default tenant.");
      }
      context = admitted(server, caller);
      visibility = new Visibility(context.parts, caller);
    }
    const query = route.query && readQuery(route.query, request.url, route.chatdev ? ["token"] : [], limits);
    const sent = route.body && (await parseJson(await readBody(route.size ?? "text"), limits));
    const body = await asStage(
      () => route.body && validate(route.body, sent, "The body", route.invalid ?? "invalid_input", limits),
    );
    const call = { ...context, ...incoming, id, query, body, readBody, visibility, caller: visibility?.caller };
    const value = await asStage(() => route.handle(call as Call));
    if (value instanceof Response) return { response: value, caller: visibility?.caller };
    const response = route.returns ? await json(value, route.status) : new Response(null, { status: 204 });
    return { response, caller: visibility?.caller };
  } catch (error) {
    const problem = await explain(context, error, visibility);
    return {
      response: problemResponse(route.chatdev ? withChatDevError(problem) : problem),
      caller: visibility?.caller,
    };
  } finally {
    room?.release();
  }
}

/** The problem as this caller may see it. A fault of the server's goes to the log. */
export async function explain({ log }: ServerContext, error: unknown, visibility?: Visibility): Promise<Problem> {
  const problem = toProblem(error);
  if (problem.status >= 500) {
    const stack = error instanceof Error && !isHandraiseError(error) ? error.stack : undefined;
    log.error({ code: problem.code, stack }, `A request failed: ${messageOf(error)}`);
  }
  if (problem.question)
    problem.question = await visibility?.showOne(problem.question as Question).catch(() => undefined);
  return problem;
}

/** One document that is both a problem and the error that ChatDev's clients read. */
function withChatDevError(problem: Problem): Problem {
  const code = problem.status === 400 ? "VALIDATION_ERROR" : problem.code.toUpperCase();
  return { ...problem, error: { code, message: problem.detail, details: {} }, timestamp: new Date().toISOString() };
}
