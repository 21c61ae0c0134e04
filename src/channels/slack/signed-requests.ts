import { createHmac } from "node:crypto";
import { parseJsonObject } from "../../base/parse-json.js";
import { isSameSecret, readBody, textResponse } from "../shared/http.js";
import type { Payload } from "./payload.js";

const LARGEST_BODY = 1024 * 1024;
const OLDEST_SECONDS = 300;

/** Checks the signature over the bytes as they came, and only then parses them. */
export async function serveSigned(
  request: Request,
  secret: string,
  receive: (payload: Payload) => Promise<object | undefined>,
): Promise<Response> {
  if (request.method !== "POST") return textResponse(405, "Slack posts to this address.", { allow: "POST" });
  const body = await readBody(request, LARGEST_BODY);
  if (!body) return textResponse(413, "The request is too large.");
  const timestamp = request.headers.get("x-slack-request-timestamp") ?? "";
  const expected = `v0=${createHmac("sha256", secret).update(`v0:${timestamp}:`).update(body).digest("hex")}`;
  const isFresh = Math.abs(Date.now() / 1000 - Number(timestamp)) <= OLDEST_SECONDS;
  if (!isFresh || !isSameSecret(request.headers.get("x-slack-signature") ?? "", expected))
    return textResponse(401, "The signature is wrong, or more than five minutes old.");
  const payload = parsePayload(body.toString(), request.headers.get("content-type"));
  if (!payload) return textResponse(400, "The request holds no Slack payload.");
  const acknowledgement = await receive(payload);
  return acknowledgement ? Response.json(acknowledgement) : new Response(null);
}

/** Events come as JSON, and clicks as a form with the JSON in one field. */
function parsePayload(body: string, type: string | null): Payload | undefined {
  return parseJsonObject(type?.includes("json") ? body : (new URLSearchParams(body).get("payload") ?? ""));
}
