import { askHuman } from "handraise/temporal/workflow";

export async function refund(order: string, amount: number): Promise<string> {
  const { approved } = await askHuman({
    message: "Refund this order?",
    content: { order, amount },
    outcomes: ["approved", "rejected"],
    deadline: "3d",
  });
  return approved ? `Refunding ${order}` : `Not refunding ${order}`;
}
