export { type FakeClock, fakeClock } from "./fake-clock.js";
export { type ScriptedModel, type ScriptedReply, type ScriptedRequest, scriptedModel } from "./scripted-model.js";
export { type ScriptedAnswer, type ScriptedReviewer, scriptedReviewer } from "./scripted-reviewer.js";
