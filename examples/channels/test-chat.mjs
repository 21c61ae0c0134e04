import { test } from "node:test";
import { channelTests } from "handraise/testing";
import { lacks, startChat } from "./chat-driver.mjs";

for (const { name, run } of channelTests(startChat, { lacks })) test(name, run);
