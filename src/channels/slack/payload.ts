import type { DialogState } from "./dialog.js";

type ChangedMessage = { user?: string; bot_id?: string; thread_ts?: string; text?: string };

/** What Slack sends, by socket or by HTTP. Only the fields that are read are listed. */
export interface Payload {
  type?: string;
  challenge?: string;
  trigger_id?: string;
  /** Names the app's own user. */
  authorizations?: Array<{ user_id?: string }>;
  user?: { id: string };
  channel?: { id: string };
  actions?: Array<{ action_id: string; value?: string; action_ts: string }>;
  view?: {
    id: string;
    callback_id: string;
    private_metadata: string;
    blocks?: Array<{ block_id?: string }>;
    state: { values: DialogState };
  };
  event?: {
    type: string;
    subtype?: string;
    bot_id?: string;
    user?: string;
    channel: string;
    channel_type?: string;
    ts: string;
    thread_ts?: string;
    text?: string;
    /** Where a message was edited or deleted: as it is now, and as it was. */
    message?: ChangedMessage;
    previous_message?: ChangedMessage;
  };
}
