import sys

from crewai.flow import Flow, HumanFeedbackPending, human_feedback, listen, start

from handraise.crewai import HandraiseProvider

reviewers = HandraiseProvider(pause=True, deadline="2d", unanswered="rejected")


class Announcement(Flow):
    @start()
    @human_feedback(message="Publish this?", emit=["approved", "rejected"], provider=reviewers)
    def draft(self):
        return "The library opens on Sundays."

    @listen("approved")
    def publish(self, review):
        return f"Published: {review.output}"

    @listen("rejected")
    def discard(self, review):
        return f"Discarded: {review.feedback}"


result = reviewers.resume(Announcement, sys.argv[1]) if sys.argv[1:] else Announcement().kickoff()
print(f"Paused. Run this again with {result.context.flow_id}" if isinstance(result, HumanFeedbackPending) else result)
