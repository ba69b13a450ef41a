import { z } from "zod";
export const method = "getThing";
export const description = "Get a thing";
export const parameters = z.object({ id: z.string() });
export async function handler({ id }) { return { content: [{ type: "text", text: id }] }; }
