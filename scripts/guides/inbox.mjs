import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";

/** Makes the requests that the inbox makes for a reader who opens the last printed link and presses an outcome. */
export async function pressInInbox(outcome, printed) {
  const [, url, code] = [...printed.matchAll(/(\S+)\/sign-in#(\S+)/g)].at(-1);
  const headers = { "content-type": "application/json" };
  const call = async (path, body) => {
    const response = await fetch(url + path, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
    assert.ok(response.ok, `${path}: ${await response.clone().text()}`);
    return response;
  };
  headers.cookie = (await call("/v1/sessions", { code })).headers.get("set-cookie").split(";")[0];
  let items = [];
  for (let looks = 0; items.length === 0 && looks < 600; looks++) {
    if (looks > 0) await delay(100);
    ({ items } = await (await call("/v1/questions")).json());
  }
  assert.equal(items.length, 1, "The inbox should hold one question.");
  const [{ id, runId }] = items;
  await call(`/v1/questions/${id}/answers`, { outcome });
  if (runId) await call(`/v1/runs/${runId}?wait=60`);
}
