import type { Feedback, StepContext } from "handraise";
import { flowOf, humanFeedback, listen, start } from "handraise/decorators";

class Announcement {
  @humanFeedback({ message: "Send this?", outcomes: ["approved", "rejected"] })
  @start()
  draft(): string {
    return "We are closed on Monday.";
  }

  @listen("approved")
  send({ input }: StepContext<object, object, Feedback<string>>): string {
    return `Sent: ${input.output}`;
  }
}

export default flowOf(Announcement);
