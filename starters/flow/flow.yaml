# yaml-language-server: $schema=../../schemas/flow.schema.json
name: announcement
state:
  default: { product: Lantern } # change it with --input product=NAME
methods:
  brief:
    start: true
    do: { call: expression, expr: "state.product + ' is out today.'" }

  draft:
    listen: { or: [brief, revise] }
    do:
      ref: steps:write # the export "write" of steps.mjs
      with:
        brief: ${outputs.brief}
        notes: ${feedback_history.map(answer, answer.feedback)}
    human_feedback:
      message: Publish this announcement?
      emit: [approved, revise, rejected]

  publish:
    listen: approved
    do:
      ref: steps:publish
      with:
        text: ${outputs.draft} # with the reviewer's edit, if there was one
