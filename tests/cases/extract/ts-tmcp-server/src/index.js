import { McpServer } from "tmcp";
import { StdioTransport } from "@tmcp/transport-stdio";
import { ValibotJsonSchemaAdapter } from "@tmcp/adapter-valibot";
import * as v from "valibot";
const server = new McpServer({ name: "shop", version: "1" }, { adapter: new ValibotJsonSchemaAdapter(), capabilities: { tools: {} } }).withContext();
server.tool(
  { name: "find", description: "Find", schema: v.object({ query: v.string() }) },
  async ({ query }) => ({ content: [{ type: "text", text: query }] }),
);
new StdioTransport(server).listen();
