import type { ReactNode } from "react";
import type { Outcome, Reading } from "../base/records.js";
import { labelOf } from "../base/words.js";
import { Text } from "../content/text.js";
import { Button } from "../ui/bits.js";
import { Dialog } from "../ui/dialog.js";
import { useArming } from "./arming.js";
import { readReply } from "./reading.js";

/** An approval whose comment may not mean yes, such as "fine, but drop the last line". */
export interface Doubt {
  text: string;
  /** Absent when it could not be read. */
  reading: Reading | undefined;
}

export async function doubtAbout(id: string, choice?: Outcome, text?: string): Promise<Doubt | undefined> {
  if (!text || choice?.means !== "approve") return undefined;
  const reading = await readReply(id, text).catch(() => undefined);
  return reading?.outcome === choice.name ? undefined : { text, reading };
}

export interface DoubtProps extends Doubt {
  onBack(): void;
  onApprove(): void;
}

export function DoubtDialog({ text, reading, onBack, onApprove }: DoubtProps): ReactNode {
  const arming = useArming("");
  const unclear = reading ? "does not read as a plain yes" : "could not be read just now";
  return (
    <Dialog title="Approve it unchanged?" onClose={onBack}>
      <blockquote>
        <Text>{text}</Text>
      </blockquote>
      <p>
        Your comment {reading?.outcome ? `reads as “${labelOf(reading.outcome)}”` : unclear}. An approval lets the
        content go ahead exactly as it is, whatever the comment asks for.
      </p>
      <footer>
        <Button onClick={onBack}>Back</Button>
        <Button look="primary" {...arming.guard(onApprove)}>
          Approve unchanged
        </Button>
      </footer>
    </Dialog>
  );
}
