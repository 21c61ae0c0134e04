import type { DeliveryRecord } from "../../src/delivery/delivery-table.js";
import type { Person, TrackRecord } from "../../src/people/types.js";
import type { Question } from "../../src/questions/types.js";
import type { FlowGraph } from "../../src/runs/program.js";
import type { HistoryEntry, Run } from "../../src/runs/types.js";

export type { AutopilotStatus } from "../../src/learning/autopilot/types.js";
export type { Lesson } from "../../src/learning/lessons/types.js";
export type { Leave, Route } from "../../src/people/types.js";
export type { Answer, AnswerResult, Attachment } from "../../src/questions/types.js";
export type { Reading } from "../../src/replies/built-in-reader.js";
export type { Outcome } from "../../src/replies/outcomes.js";
export type { Figures, Stats } from "../../src/stats/types.js";
export type { FlowGraph, HistoryEntry, Question, Run };

export interface List<Item> {
  items: Item[];
}

export interface Me {
  id: string;
  role: "admin" | "reviewer" | "agent";
  name: string | null;
  via: "token" | "session" | "custom";
  tenant?: string;
  signedInAt?: string;
  limits: { attachment: number };
}

export type BriefQuestion = Question & { excerpt: string };
export type Delivery = Pick<DeliveryRecord, "channel" | "person" | "status" | "attempts" | "error">;
export type PersonAtWork = Person & { load: number; record: TrackRecord };

export interface QuestionDetails {
  question: Question;
  history: HistoryEntry[];
  deliveries: Delivery[];
  previous: Question | null;
  nextId: string | null;
  run: Pick<Run, "id" | "flow" | "status" | "error"> | null;
  mayAnswer: boolean;
}

export interface Flow {
  name: string;
  description: string | null;
  inputSchema: Record<string, unknown> | null;
}
