/** Whether to skip a test that needs something from outside. In CI nothing is skipped, so the lack is a failure. */
export function skipWithout(isPresent: unknown) {
  return !isPresent && process.env.CI !== "true";
}
