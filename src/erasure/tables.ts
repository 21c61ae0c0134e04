/**
 * What erasure does to each table. A test fails on a table that is not here.
 *
 * - `deleted`: a row goes with the question or run that its `question_id` or `run_id` names.
 * - `emptied`: its owner takes the subject's data out, and leaves who did what and when.
 * - `free`: it holds no subject's data, only ids, names of people, counts and what admins wrote.
 */
export const TABLES: Readonly<Record<string, "deleted" | "emptied" | "free">> = {
  attachments: "deleted",
  autopilot_cases: "deleted",
  channel_memory: "deleted",
  chatdev_sessions: "deleted",
  conversations: "deleted",
  grants: "deleted",
  journal: "deleted",
  question_words: "deleted",
  solutions: "deleted",
  workload: "deleted",

  automatic_decisions: "emptied",
  autopilot_snapshots: "emptied",
  deliveries: "emptied",
  events: "emptied",
  lesson_origins: "emptied",
  lessons: "emptied",
  questions: "emptied",
  routing_alerts: "emptied",
  runs: "emptied",
  subjects: "emptied",
  track_record: "emptied",

  assignments: "free",
  autopilot_kinds: "free",
  autopilot_modes: "free",
  channels: "free",
  credentials: "free",
  earlier_events: "free",
  interruptions: "free",
  lesson_authors: "free",
  lesson_revision: "free",
  lesson_uses: "free",
  paused_flows: "free",
  people: "free",
  policy: "free",
  roster: "free",
  rule_checks: "free",
  rule_versions: "free",
  seals: "free",
  sources: "free",
};
