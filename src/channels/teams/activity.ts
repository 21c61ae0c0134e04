/** What this channel reads of a Bot Framework activity. */
export interface Activity {
  type: string;
  id: string;
  name?: string;
  channelId: string;
  serviceUrl: string;
  from?: { id?: string; aadObjectId?: string; role?: string };
  recipient?: { id?: string };
  conversation?: { id?: string; conversationType?: string; tenantId?: string };
  channelData?: { tenant?: { id?: string }; eventType?: string };
  replyToId?: string;
  text?: string;
  attachments?: Array<{ contentType?: string }>;
  entities?: Array<{ type?: string; text?: string; mentioned?: { id?: string }; quotedReply?: { messageId?: string } }>;
  /** An invoke wraps the card's data in `action`. An old client's `Action.Submit` sends the data itself. */
  value?: { trigger?: string; action?: { data?: Record<string, unknown> } } & Record<string, unknown>;
}

/** A chat, a channel, or one thread of a channel. */
export type TeamsChat = { serviceUrl: string; id: string };

const ENTITIES: Record<string, string> = { "&nbsp;": " ", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };

/** A thread's id is its channel's, followed by the id of the post that began it. */
export function splitThread(id: string): { base: string; root: string | undefined } {
  const [base = "", root] = id.split(";messageid=");
  return { base, root };
}

/** What the person typed, without their mention of the bot and the mark of a quotation. */
export function typedText({ text = "", entities = [], recipient }: Activity): string {
  const ours = entities.filter(({ type, mentioned }) => type === "mention" && mentioned?.id === recipient?.id);
  return ours
    .reduce((rest, mention) => rest.replace(mention.text ?? "", ""), text)
    .replace(/<quoted messageId="[^"]*"\s*\/>/g, "")
    .replace(/<at>([^<]*)<\/at>/g, "@$1")
    .replace(/&\w{2,4};/g, (entity) => ENTITIES[entity] ?? entity)
    .trim();
}
