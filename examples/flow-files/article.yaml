name: article
state:
  default: { topic: tides }
methods:
  outline:
    start: true
    do: { call: expression, expr: "'A short guide to ' + state.topic" }
  draft:
    listen: { or: [outline, revise] }
    do:
      ref: steps:write
      with:
        outline: ${outputs.outline}
        notes: ${feedback_history.map(answer, answer.feedback)}
    human_feedback:
      message: Publish this article on ${state.topic}?
      emit: [approved, revise, rejected]
  publish:
    listen: approved
    do: { ref: steps:publish, with: { text: "${outputs.draft}" } }
