import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";
import { readdir } from "node:fs/promises";
import { join, dirname } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
const dir = join(dirname(fileURLToPath(import.meta.url)), "./tools");
const files = (await readdir(dir)).filter((f) => f.endsWith(".js"));
const results = await Promise.allSettled(files.map(async (f) => ({ mod: await import(pathToFileURL(join(dir, f)).href) })));
const server = new McpServer({ name: "shop", version: "1" });
for (const r of results) {
  if (r.status === "rejected") continue;
  const t = r.value.mod;
  server.registerTool(t.method, { description: t.description, inputSchema: t.parameters.shape }, t.handler);
}
await server.connect(new StdioServerTransport());
