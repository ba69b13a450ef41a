import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import "./plugins.js";
import { actions } from "./registry.js";

const server = new McpServer({ name: "pictures", version: "1" });
for (const [name, run] of actions) {
  server.tool(name, "Changes the picture.", () => ({ content: [{ type: "text", text: run() }] }));
}
