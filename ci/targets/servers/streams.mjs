// A library's stocktaking on the TypeScript SDK 2: one tool that is slow, and one that changes things.
// "stdio" serves stdio.
import { setTimeout as sleep } from 'node:timers/promises';
import { serve } from '@hono/node-server';
import { McpServer, createMcpHandler } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const overStdio = process.argv.includes('stdio');
const stock = 'library://stock';
const text = (value) => ({ content: [{ type: 'text', text: value }] });
let deliveries = 0;

function stocktaking({ era }) {
  // Over HTTP, the SDK serves the older revisions without sessions, and so has no way to announce a change.
  const listChanged = overStdio || era === 'modern';
  const capabilities = { logging: {}, tools: { listChanged }, resources: { listChanged, subscribe: era === 'modern' } };
  const server = new McpServer({ name: 'stocktaking', version: '1.0.0' }, { capabilities });
  server.registerResource('stock', stock, {}, (uri) => ({ contents: [{ uri: uri.href, text: `${deliveries} deliveries` }] }));

  const counting = { annotations: { readOnlyHint: true }, inputSchema: z.object({ room: z.string() }) };
  server.registerTool('count_shelves', counting, async ({ room }, { mcpReq }) => {
    const progressToken = mcpReq._meta?.progressToken;
    for (let shelf = 1; shelf <= 3; shelf++) {
      await mcpReq.log('info', `at shelf ${shelf}`);
      if (progressToken !== undefined) {
        await mcpReq.notify({ method: 'notifications/progress', params: { progressToken, progress: shelf, total: 3 } });
      }
      await sleep(200, undefined, { signal: mcpReq.signal });
    }
    return text(`3 shelves in ${room}`);
  });

  const unpack = server.registerTool('unpack', {}, () => text('unpacked'));
  unpack.enabled = deliveries % 2 === 1;
  server.registerTool('deliver', {}, async () => {
    deliveries++;
    if (overStdio) {
      unpack.update({ enabled: deliveries % 2 === 1 });
      if (era === 'modern') await server.server.sendResourceUpdated({ uri: stock });
    } else {
      handler.notify.toolsChanged();
      handler.notify.resourceUpdated(stock);
    }
    return text('delivered');
  });
  return server;
}

const handler = createMcpHandler(stocktaking);
if (overStdio) {
  serveStdio(stocktaking);
} else {
  serve({ fetch: handler.fetch, hostname: '127.0.0.1', port: 3000 });
}
