import type { HandraiseError } from "../base/errors.js";
import type { Limits } from "../base/limits.js";
import type { FlowProblem } from "../documents/problems.js";
import type { ChatDevOptions } from "./chatdev/load.js";

export interface LoadOptions extends Pick<ChatDevOptions, "vars" | "functions"> {
  /** Permits inline scripts and model-written code. */
  allowCode?: boolean;
  limits?: Partial<Limits>;
  /** The flow will not be run, so a problem that only matters to a run, such as a missing `allowCode`, is a warning. */
  checkOnly?: boolean;
  /** Called for each problem in a file that does not stop it from running. */
  onWarning?(warning: FlowProblem): void;
  /** Called for each file in a folder that cannot be loaded. Without it, such a file is an error. */
  onBrokenFile?(error: HandraiseError): void;
}
