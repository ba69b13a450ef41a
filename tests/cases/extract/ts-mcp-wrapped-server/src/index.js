import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import * as Sentry from "@sentry/node";
function createServer() {
  const base = new McpServer({ name: "shop", version: "1" });
  return Sentry.wrapMcpServerWithSentry(base, { recordInputs: false });
}
const server = createServer();
server.registerTool("ping", { description: "Ping" }, async () => ({ content: [] }));
await server.connect(new StdioServerTransport());
