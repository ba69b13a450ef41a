import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { z } from "zod";
var __esm = (fn, res) => () => (fn && (res = fn(fn = 0)), res);
function createRegister(server) {
  return (tool) => { server.tool(tool.name, tool.description, tool.args, async (a) => tool.tool(a)); };
}
var toolA;
var init_a = __esm(() => {
  toolA = { name: "a", description: "A.", args: { q: z.string() }, tool: async (a) => ({ content: [{ type: "text", text: a.q }] }) };
});
function create() {
  const server = new McpServer({ name: "s", version: "1" });
  const tool = createRegister(server);
  tool(toolA);
  return server;
}
var init_server = __esm(() => { init_a(); });
init_server();
create();
