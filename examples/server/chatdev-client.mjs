import { WebSocket } from "ws";

const url = process.argv[2] ?? "http://127.0.0.1:8000";
const headers = { authorization: `Bearer ${process.env.HANDRAISE_TOKEN}` };
const socket = new WebSocket(`${url.replace("http", "ws")}/ws`, { headers });

socket.on("message", async (frame) => {
  const { type, data } = JSON.parse(frame);
  if (type === "connection") {
    const body = { yaml_file: "sign-off.yaml", task_prompt: "Ship 4.18.2", session_id: data.session_id };
    await fetch(`${url}/api/workflow/execute`, { method: "POST", headers, body: JSON.stringify(body) });
  } else if (type === "human_input_required") {
    socket.send(JSON.stringify({ type: "human_input", data: { input: "ACCEPT", question_id: data.question_id } }));
  } else if (type === "workflow_completed" || type === "error") {
    console.log(data.output ?? data.message);
    socket.close();
  }
});
