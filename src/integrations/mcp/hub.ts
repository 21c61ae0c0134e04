import type { Hub, HubApi } from "../../hub/types.js";

/** A hub, or a client from `connect()`. Nothing here can answer. */
export interface McpHub extends Pick<HubApi, "ask" | "waitFor" | "withdraw"> {
  readonly questions: Pick<Hub["questions"], "get" | "list">;
  readonly lessons: Pick<Hub["lessons"], "recall">;
}
