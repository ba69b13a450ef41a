import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { ListToolsRequestSchema, CallToolRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { zodToJsonSchema } from "zod-to-json-schema";
const server = new Server({ name: "s", version: "1" }, { capabilities: { tools: {} } });
class Registry {
  tools = new Map();
  add(d) { this.tools.set(d.name, d); }
}
const reg = new Registry();
reg.add({ name: "a", description: "A.", inputSchema: z.object({ q: z.string() }), handler: async (x) => ({ content: [{ type: "text", text: x.q }] }) });
reg.add({ name: "b", description: "B.", inputSchema: z.object({}), handler: async () => ({ content: [] }) });
server.setRequestHandler(ListToolsRequestSchema, async () => {
  const tools = [];
  for (const [name, d] of reg.tools) tools.push({ name: d.name, description: d.description, inputSchema: zodToJsonSchema(d.inputSchema) });
  return { tools };
});
server.setRequestHandler(CallToolRequestSchema, async (r) => reg.tools.get(r.params.name).handler(r.params.arguments));
