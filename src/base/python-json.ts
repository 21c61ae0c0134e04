/** With Python's space after each comma and colon, so that a model gets the text that CrewAI or ChatDev would send. */
export function pythonJson(value: unknown): string {
  return JSON.stringify(value).replace(/"(?:[^"\\]+|\\.)*"|[,:]/g, (token) =>
    token.length === 1 ? `${token} ` : token,
  );
}
