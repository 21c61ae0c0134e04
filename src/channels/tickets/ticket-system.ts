import type { ChannelCheck, ChannelHost } from "../../delivery/channel.js";
import type { Question } from "../../questions/types.js";
import type { Paragraph } from "../shared/paragraphs.js";

/** A ticket's description, or a comment. */
export interface TicketPost {
  /** The address of the one person to mention. */
  to: string | null;
  paragraphs: Paragraph[];
}

/** A comment by a person. Leave out bots, and all that the system has posted itself. */
export interface TicketComment {
  id: string;
  ticket: string;
  /** The author's address, as in their contacts. It must be one that nobody else can come to have. */
  from: string;
  text: string;
  /** When it was first written, in milliseconds by the service's clock. */
  at: number;
  /** True if it has been changed or deleted since. */
  isEdited: boolean;
}

/** What `tickets` needs of an issue tracker. It has to have `commentsIn`, `commentsSince` or both. */
export interface TicketSystem {
  /** The key of people's contacts, and the channel's name unless it is given another. */
  readonly type: string;
  /** How many characters of a question one post can hold, leaving 2,000 for the words around it. */
  readonly room: number;
  attach?(host: ChannelHost): void;
  /** Both give the time of the post, by the service's clock. */
  open(title: string, post: TicketPost): Promise<{ ticket: string; at: number }>;
  comment(ticket: string, post: TicketPost): Promise<{ at: number }>;
  close(ticket: string, question: Question): Promise<void>;
  /** The ticket that a question's metadata names. Throw if it is none of this system's. */
  ticketNamed?(name: string): string;
  /** Proves a request to `/channels/NAME/events`, and gives its comments or the response that turns it away. */
  commentsIn?(request: Request): Promise<TicketComment[] | Response>;
  /** Those written or changed since `time`, oldest first, and the time up to which the list is complete. */
  commentsSince?(time: number): Promise<{ comments: TicketComment[]; until: number }>;
  check?(): Promise<ChannelCheck[]>;
}

export interface TicketOptions {
  name?: string;
  /** Takes only the questions that name the channel in `channels`. */
  onlyWhenNamed?: boolean;
  /** The named tenants whose questions may be posted, where all who use the tracker can read them. Default: none. */
  tenants?: "all" | readonly string[];
  /** How often `commentsSince` is called. Default: 30 seconds. */
  pollEveryMs?: number;
}
