export const tools = {
  price_of: {
    module: "shop",
    description: "The price of some boxes, in euros.",
    parameters: { type: "object", properties: { boxes: { type: "integer" } }, required: ["boxes"] },
    execute: ({ boxes }) => boxes * 12,
  },
};

export const conditions = {
  has_price: (text) => /\d+ euros/.test(text),
};

export const processors = {
  add_terms: (text) => `${text} Valid for 30 days.`,
};
