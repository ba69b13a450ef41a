import { registerAppResource } from "@modelcontextprotocol/ext-apps/server";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
const server = new McpServer({ name: "demo", version: "1.0.0" });
server.registerTool("ping", { description: "Ping." }, async () => ({ content: [] }));
registerAppResource(server, "viewer", "ui://demo/viewer.html", {}, async () => ({
  contents: [{ uri: "ui://demo/viewer.html", text: "<p>hi</p>" }],
}));
await server.connect(new StdioServerTransport());
