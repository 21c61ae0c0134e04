import { setTimeout as delay } from "node:timers/promises";
import { z } from "zod";
import { define, type ToolModule } from "./definition.js";

const LONGEST_WAIT_SECONDS = 3600;

export const utilityTools: ToolModule = {
  wait: define(
    "Wait for some seconds.",
    { seconds: z.coerce.number().min(0).max(LONGEST_WAIT_SECONDS) },
    ({ seconds }, { signal }) => delay(seconds * 1000, undefined, { signal }),
  ),

  get_current_time: define("The local time, as YYYY-MM-DD HH:MM:SS.", {}, () =>
    // Sweden writes dates and times in just that way.
    new Date().toLocaleString("sv-SE"),
  ),
};

/** ChatDev's demonstration of tool calls. The answers are fixed, and the descriptions tell the model so. */
export const weatherDemoTools: ToolModule = {
  get_city_num: define(
    "A demo with made-up data: the number of a city, for get_weather.",
    { city: z.string() },
    ({ city }) => ({ city, city_num: 3701 }),
  ),

  get_weather: define(
    "A demo with made-up data, and no real weather: the temperature in a city.",
    { city_num: z.int(), unit: z.enum(["celsius", "fahrenheit"]).default("celsius") },
    ({ city_num, unit }) => ({ city_num, temperature: unit === "celsius" ? 15 : 59, unit }),
  ),
};
