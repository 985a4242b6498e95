// A library's catalogue on the TypeScript SDK 2, with the SDK's defaults.
// "stdio" serves stdio. "flawed" adds the mistakes that are marked below.
import { serve } from '@hono/node-server';
import { McpServer, createMcpHandler, inputRequired, inputResponse, acceptedContent } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';

const flawed = process.argv.includes('flawed');

function catalogue() {
  const server = new McpServer({ name: 'catalogue', version: '1.0.0' });
  server.registerTool('find_book', {
    title: 'Find a book',
    description: 'Finds a book by its title.',
    annotations: { readOnlyHint: true, destructiveHint: false, openWorldHint: false },
    inputSchema: z.object({ title: z.string(), branch: z.string().optional().meta({ 'x-mcp-header': 'Branch' }) }),
    outputSchema: z.object({ title: z.string() }),
  }, ({ title }) => {
    if (flawed) throw new Error('the catalogue has no database'); // Mistake: the tool never works.
    return { content: [{ type: 'text', text: JSON.stringify({ title }) }], structuredContent: { title } };
  });
  server.registerTool('reserve_book', {
    title: 'Reserve a book',
    description: 'Asks which book to reserve.',
    annotations: { readOnlyHint: false, destructiveHint: false, openWorldHint: false },
  }, ({ mcpReq: { inputResponses } }) => {
    const form = z.object({ title: z.string(), copies: z.number().int() });
    const book = acceptedContent(inputResponses, 'book', form);
    if (book || ['decline', 'cancel'].includes(inputResponse(inputResponses, 'book').action)) {
      return { content: [{ type: 'text', text: book ? `reserved ${book.title}` : 'nothing reserved' }] };
    }
    return inputRequired({ inputRequests: { book: inputRequired.elicit({ message: 'Which book?', requestedSchema: form }) } });
  });
  server.registerResource('hours', 'library://hours', { mimeType: 'text/plain' }, (uri) => ({
    // Mistake: contents without an address or a text.
    contents: [flawed ? { open: 9 } : { uri: uri.href, mimeType: 'text/plain', text: '9 to 17' }],
  }));
  server.registerPrompt('recommend', { description: 'Asks for something to read.' }, () => ({
    // Mistake: a role that MCP lacks, and text that is no content block.
    messages: [flawed ? { role: 'system', content: 'Name a book.' } : { role: 'user', content: { type: 'text', text: 'Name a book.' } }],
  }));
  return server;
}

// Mistake: after DNS rebinding, both headers name the attacker's site, and so they agree.
function crossesOrigins({ headers }) {
  return headers.has('origin') && new URL(headers.get('origin')).host !== headers.get('host');
}

if (process.argv.includes('stdio')) {
  serveStdio(catalogue);
} else {
  const handler = createMcpHandler(catalogue);
  const fetch = (request) => (flawed && crossesOrigins(request) ? new Response(null, { status: 403 }) : handler.fetch(request));
  serve({ fetch, hostname: '127.0.0.1', port: 3000 });
}
