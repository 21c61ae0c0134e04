export type { AgentOptions } from "./agents/agent-options.js";
export { type AgentStepOptions, agent } from "./agents/agent-step.js";
export { type Crew, type CrewTask, runCrew } from "./agents/crew.js";
export type { McpServerOptions } from "./agents/mcp-options.js";
export { mcpServer } from "./agents/mcp-server.js";
export { runAgent } from "./agents/run-agent.js";
export { runTool } from "./agents/run-tool.js";
export { runSolve, type SolveStepOptions, solve } from "./agents/solve/solve.js";
export type { Attempt, AttemptInput, Solution, SolveOptions } from "./agents/solve/types.js";
export {
  type Approval,
  type ApprovalOptions,
  defineTool,
  type Tool,
  type ToolContext,
} from "./agents/tools.js";
export type { Clock } from "./base/clock.js";
export type { Duration } from "./base/duration.js";
export { type ErrorCode, HandraiseError } from "./base/errors.js";
export type { Limits } from "./base/limits.js";
export type { Logger } from "./base/logger.js";
export type { WaitOptions } from "./base/waiting.js";
export { type TerminalChannelOptions, terminalChannel } from "./channels/terminal/terminal.js";
export { type Client, connect } from "./client/connect.js";
export type { ConnectOptions } from "./client/connection.js";
export type { Channel, Delivery } from "./delivery/channel.js";
export type { DeliveryFilter } from "./delivery/delivery-table.js";
export type { DeliveryRecord } from "./delivery/outbox.js";
export type { FlowProblem } from "./documents/problems.js";
export type { EraseRequest, Erasure } from "./erasure/types.js";
export { defineFlow, type FlowBuilder } from "./flows/builder.js";
export type { StepOptions } from "./flows/builder-types.js";
export { and, type Condition, or } from "./flows/conditions.js";
export type { GateOptions, Provider } from "./flows/definition.js";
export type { Flow, FlowOptions } from "./flows/flow.js";
export type { PromptRequest } from "./formats/chatdev/banner.js";
export type { WorkflowFunctions } from "./formats/chatdev/functions.js";
export { type PromptResult, promptChannel } from "./formats/chatdev/prompt-channel.js";
export { loadFlow, loadFlows } from "./formats/load.js";
export type { LoadOptions } from "./formats/load-options.js";
export type { Verification } from "./hub/audit.js";
export { open } from "./hub/open.js";
export { type ReadReplyOptions, readReply } from "./hub/read-reply.js";
export type { Hub, HubApi, HubOptions } from "./hub/types.js";
export type { AutopilotMode, AutopilotStatus } from "./learning/autopilot/types.js";
export type {
  Lesson,
  LessonFilter,
  LessonInput,
  LessonSettings,
  RecallInput,
} from "./learning/lessons/types.js";
export type { EmbedderRef, ModelRef, ModelSettings } from "./models/types.js";
export type {
  PeopleFilter,
  Person,
  PersonInput,
  Ranked,
  RankInput,
  RecordInput,
  Route,
  RouteInput,
  RoutingSettings,
  TrackRecord,
} from "./people/types.js";
export type { AskOptions } from "./questions/options/schema.js";
export type {
  Answer,
  AnswerInput,
  AnswerResult,
  Attachment,
  AttachmentInput,
  Audience,
  ContentType,
  Decision,
  GrantInput,
  Question,
  QuestionFilter,
  QuestionInput,
  QuestionOptions,
} from "./questions/types.js";
export type { Reading } from "./replies/built-in-reader.js";
export type { Outcome, OutcomeInput } from "./replies/outcomes.js";
export type { Rule } from "./rules/schema.js";
export type { AutomaticDecision, Grant, Replay, RuleExplanation, RuleSet, RuleSuggestion } from "./rules/types.js";
export type { PausedFlow } from "./runs/paused-flows.js";
export type { RetryPolicy } from "./runs/program.js";
export type { AskAndWaitInput, Feedback, StepContext } from "./runs/step-context.js";
export type { HistoryEntry, HubEvents, Run, RunFilter, StartOptions } from "./runs/types.js";
export type { Stats, StatsFilter } from "./stats/types.js";
export type { AuditEvent, AuditFilter } from "./store/audit-log.js";
export type { Page } from "./store/paging.js";
