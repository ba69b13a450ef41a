import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
import yargs from "yargs";
const argv = yargs(process.argv.slice(2)).option("prefix", { type: "string", default: "" }).parseSync();
const server = new McpServer({ name: "shop", version: "1" });
for (const t of [{ name: "a" }, { name: "b" }])
  server.registerTool(`${argv.prefix}${t.name}`, { description: "x" }, async () => ({ content: [] }));
await server.connect(new StdioServerTransport());
