import { z } from "zod";
import { channelSettings } from "../channels/settings.js";
import { count, duration, model, name, optional } from "../formats/files/fields.js";
import { audience } from "../formats/files/question-options.js";
import { MODEL_APPROVALS } from "../models/read-reply.js";
import { oidcSettings } from "./oidc.js";

const UNITS: Readonly<Record<string, number>> = { b: 1, kb: 1024, mb: 1024 ** 2, gb: 1024 ** 3 };
const SIZE = /^([1-9]\d{0,9}) ?([KkMmGg]?[Bb])?$/;

const size = z.union([count, z.string().regex(SIZE, 'Write a size such as "512KB" or "8MB".')]).transform((value) => {
  const [, amount, unit = "b"] = SIZE.exec(String(value)) ?? [];
  return typeof value === "number" ? value : Number(amount) * (UNITS[unit.toLowerCase()] ?? 1);
});

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);

const upstream = z.strictObject({
  command: optional(name, "The program that is the server. Give this or url."),
  args: optional(z.array(text), "Its arguments."),
  cwd: optional(name, "Its folder, relative to this file. Default: this file's."),
  env: optional(z.record(z.string(), text), "Its environment, besides PATH, HOME and the like."),
  url: optional(name, "The server's address, for Streamable HTTP."),
  headers: optional(z.record(z.string(), text), "Sent with each request to it."),
  trusted: optional(z.boolean(), "Lets rules go by its read-only hints, as metadata.readOnly."),
  maxWait: optional(duration, "The longest that one call is held. Default: 50s."),
  useWithin: optional(duration, "How soon an approval must be used. Default: 10m."),
  ask: optional(
    z.strictObject({
      to: optional(audience, "Who may answer, where no rule says."),
      deadline: optional(duration, "When an unanswered question expires. Default: 1d."),
    }),
    "Set on every question.",
  ),
});

export const settingsSchema = z.strictObject({
  $schema: optional(z.string(), "Where an editor finds this JSON Schema."),
  store: optional(name, "A SQLite file, relative to this one, or a postgres:// address."),
  model: optional(model, 'The model for agents, lessons and reading replies, as "provider/name".'),
  modelApprovals: optional(
    z.enum(MODEL_APPROVALS),
    "With confirm, a person has to confirm an approval that only a model sees in their reply. Default: accept.",
  ),
  embedder: optional(z.union([name, model]), 'The embedding model for lessons and autopilot, or "local".'),
  channels: optional(z.array(channelSettings), "Ways to reach people."),
  publicUrl: optional(
    z.string().regex(/^https?:\/\/[^\s/]+\S*$/, "Write an http:// or https:// address."),
    "The server's address as people reach it, for links.",
  ),
  oidc: optional(oidcSettings, "Single sign-on for the inbox, by OpenID Connect."),
  upstreams: optional(z.record(z.string(), upstream), "MCP servers that serve offers behind the gate, by name."),
  lessons: optional(
    z.strictObject({ requireAcceptance: optional(z.boolean(), "A new lesson is used only once a person accepts it.") }),
    "How lessons are used.",
  ),
  routing: optional(
    z.strictObject({
      fallback: optional(audience, "Who is asked when nobody is eligible."),
      digestEvery: optional(duration, "How often questions of low priority are sent."),
      flood: optional(
        z.union([
          z.literal(false),
          z.strictObject({
            questions: optional(count, "How many questions one flow may send."),
            per: optional(duration, "In how long."),
          }),
        ]),
        "When to hold back the questions of one flow.",
      ),
    }),
    "How questions reach people.",
  ),
  limits: optional(
    z.strictObject({
      content: optional(size, "A question's content, a step's output or a state value. Default: 4MB."),
      reply: optional(size, "A reply. Default: 256KB."),
      attachment: optional(size, "An attachment. Default: 25MB."),
      flowFile: optional(size, "A flow file, with its aliases expanded. Default: 2MB."),
      nesting: optional(count.max(1000), "Levels of mappings and lists. Default: 100."),
    }),
    "Sizes past which input is refused.",
  ),
});
