import { fileURLToPath } from "node:url";
import { Client, Connection } from "@temporalio/client";
import { NativeConnection, Worker } from "@temporalio/worker";
import { open } from "handraise";
import { createActivities } from "handraise/temporal";

const address = process.env.TEMPORAL_ADDRESS ?? "127.0.0.1:7233";
const client = new Client({ connection: await Connection.connect({ address }) });
const hub = await open(); // or connect(url, { token })

const worker = await Worker.create({
  connection: await NativeConnection.connect({ address }),
  taskQueue: "refunds",
  workflowsPath: fileURLToPath(new URL("workflows.ts", import.meta.url)),
  activities: createActivities(hub, { client }),
});

// It waits until someone answers, as with `handraise answer`.
const run = client.workflow.execute("refund", { taskQueue: "refunds", workflowId: "A-1042", args: ["A-1042", 180] });
console.log(await worker.runUntil(run));
await hub.close();
