export { type ChannelTest, channelTests } from "./channel-tests/channel-tests.js";
export type { ChannelDriver, ChannelFeature, ReceivedMessage } from "./channel-tests/driver.js";
export { type FakeClock, fakeClock } from "./fake-clock.js";
export { type ScriptedModel, type ScriptedReply, type ScriptedRequest, scriptedModel } from "./scripted-model.js";
export { type ScriptedAnswer, type ScriptedReviewer, scriptedReviewer } from "./scripted-reviewer.js";
