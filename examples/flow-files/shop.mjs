export const credit = {
  name: "credit",
  description: "Gives the customer store credit.",
  parameters: { type: "object", properties: { euros: { type: "number" } }, required: ["euros"] },
  execute: ({ euros }) => `${euros} euros credited`,
};
