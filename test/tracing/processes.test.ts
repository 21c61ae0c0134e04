import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ADMIN_TOKEN, callerAt } from "../server/support.js";
import { cli, runNode, startCli } from "../support/cli.js";
import { tempFolder } from "../support/hubs.js";
import { startCollector, TRACE_ID, TRACEPARENT } from "./support.js";

test("serve and worker export one trace, though a command without an SDK took the answer", async () => {
  const cwd = tempFolder();
  const { env, batches, spans } = await startCollector();
  const serve = startCli(["serve", "--port", "0"], { cwd, env: { ...env, HANDRAISE_ADMIN_TOKEN: ADMIN_TOKEN } });
  const [, url] = await serve.printed(/listening on (\S+)/);
  const asker = callerAt(url, { authorization: `Bearer ${ADMIN_TOKEN}`, traceparent: TRACEPARENT });
  const { id } = (await asker.post("/v1/questions", { message: "Go?", outcomes: ["approved"] })).body;
  serve.child.kill("SIGTERM");
  await serve.done;
  expect((await cli(["answer", id, "--outcome", "approved"], { cwd })).code).toBe(0);
  startCli(["worker"], { cwd, env: { ...env, OTEL_SERVICE_NAME: "reviews" } });

  await expect.poll(spans, { timeout: 60_000 }).toHaveLength(2);
  const [ask, wait] = spans();
  expect(ask).toMatchObject({ name: "handraise.ask", traceId: TRACE_ID });
  expect(wait).toMatchObject({ name: "handraise.wait", traceId: TRACE_ID, parentSpanId: ask.spanId });
  const services = batches.map(({ resource }) => resource.attributes.find(({ key }) => key === "service.name"));
  expect(services.map(({ value }) => value.stringValue)).toEqual(["handraise", "reviews"]);
  expect(JSON.stringify(batches)).not.toContain("--port");
}, 120_000);

test("a program without an SDK never loads the API", async () => {
  const cwd = tempFolder();
  const program = `
    import { createRequire } from "node:module";
    import { defineFlow, open } from "${new URL("../../dist/index.js", import.meta.url)}";
    const hub = await open({ store: ":memory:" });
    const run = await hub.start(defineFlow("f").start("s", (step) => step.askAndWait({ message: "Go?" })));
    await hub.answer(run.questions[0].id, { by: "p1", text: "Yes" });
    await hub.close();
    console.log(Object.keys(createRequire(import.meta.url).cache).join());`;
  writeFileSync(join(cwd, "main.mjs"), program);
  const { stdout } = await runNode(["main.mjs"], { cwd });
  expect(stdout).toContain("better-sqlite3");
  expect(stdout).not.toContain("opentelemetry");
});
