import type { z } from "zod";
import type { ErrorCode } from "../../base/errors.js";
import type { Caller, Role } from "../access/caller.js";
import type { IncomingRequest } from "../access/gatekeeper.js";
import type { Visibility } from "../access/visibility.js";
import type { BodySize } from "./body.js";
import type { ServerContext } from "./context.js";

export const EVERYONE: readonly Role[] = ["admin", "reviewer", "agent"];
export const PEOPLE: readonly Role[] = ["admin", "reviewer"];
export const ASKERS: readonly Role[] = ["admin", "agent"];
export const ADMINS: readonly Role[] = ["admin"];

export interface OpenCall<Query = unknown, Body = unknown> extends ServerContext, IncomingRequest {
  /** The value of the path's first parameter. */
  id: string;
  query: Query;
  body: Body;
  /** For a route without `body`, which reads its own. */
  readBody(size: BodySize): Promise<Buffer>;
}

export interface Call<Query = unknown, Body = unknown> extends OpenCall<Query, Body> {
  caller: Caller;
  visibility: Visibility;
}

/** One declaration gives a route its access check, its validation and its entry in the OpenAPI document. */
interface Declaration<Query, Body> {
  /** The `operationId`. */
  name: string;
  method: "get" | "post" | "put" | "patch" | "delete";
  path: string;
  summary: string;
  query?: z.ZodObject & z.ZodType<Query>;
  body?: z.ZodObject & z.ZodType<Body>;
  /** The field of the file in a multipart body, which the route reads itself. */
  upload?: string;
  /** Default: `text`. */
  size?: BodySize;
  /** The code for a body that does not fit. Default: `invalid_input`. */
  invalid?: ErrorCode;
  /** The schema of its JSON, or the media type of another kind of response. Without it the response is 204. */
  returns?: z.ZodType | string;
  /** Media types that it can give in place of JSON. */
  alsoReturns?: readonly string[];
  /** Default 200, or 204 without `returns`. */
  status?: 201 | 303;
  /** It belongs to ChatDev's client protocol, which has its own errors and may have its token in the query. */
  chatdev?: true;
  /** It concerns what all tenants share, so a named tenant's callers are refused. */
  operatorOnly?: true;
}

/** `handle` gives the value to send, or a whole `Response`. */
export type ApiRoute<Query = unknown, Body = unknown> = Declaration<Query, Body> &
  (
    | { roles: readonly Role[]; handle(call: Call<Query, Body>): unknown }
    | { roles: "open"; handle(call: OpenCall<Query, Body>): unknown }
  );

export function route<Query, Body>(
  declared: Declaration<Query, Body> & { roles: readonly Role[]; handle(call: Call<Query, Body>): unknown },
): ApiRoute {
  return declared;
}

/** A route that needs no credential. */
export function openRoute<Query, Body>(
  declared: Declaration<Query, Body> & { handle(call: OpenCall<Query, Body>): unknown },
): ApiRoute {
  return { ...declared, roles: "open" };
}
