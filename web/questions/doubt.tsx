import type { ReactNode } from "react";
import { Text } from "../content/text.js";
import { Button } from "../ui/bits.js";
import { Dialog } from "../ui/dialog.js";
import { useArming } from "./arming.js";

/** An approval that the server has held back, because its comment may not mean yes: "fine, but drop the last line". */
export interface Doubt {
  text: string;
  reason: string;
  isEdited?: boolean;
}

export interface DoubtProps extends Doubt {
  onBack(): void;
  onApprove(): void;
}

export function DoubtDialog({ text, reason, isEdited, onBack, onApprove }: DoubtProps): ReactNode {
  const arming = useArming("");
  return (
    <Dialog title={isEdited ? "Approve it as you edited it?" : "Approve it unchanged?"} onClose={onBack}>
      <blockquote>
        <Text>{text}</Text>
      </blockquote>
      <p>
        <Text>{reason}</Text>
      </p>
      <footer>
        <Button onClick={onBack}>Back</Button>
        <Button look="primary" {...arming.guard(onApprove)}>
          {isEdited ? "Approve as edited" : "Approve unchanged"}
        </Button>
      </footer>
    </Dialog>
  );
}
