// Version 1 of the official TypeScript SDK under the contract of `mcpconform client`.
import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { ClientCredentialsProvider } from '@modelcontextprotocol/sdk/client/auth-extensions.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { CreateMessageRequestSchema, ElicitRequestSchema, ErrorCode, ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

import { answers, capabilities, notified, run, timeout } from './contract.mjs';
import { credentials, provider, signingIn } from './oauth.mjs';

const server = process.env.MCPCONFORM_URL;
const authProvider = credentials ? new ClientCredentialsProvider(credentials) : provider;
const requests = { elicitation: ElicitRequestSchema, sampling: CreateMessageRequestSchema, roots: ListRootsRequestSchema };
const lists = {
  tools: ['listTools', 'tools'],
  prompts: ['listPrompts', 'prompts'],
  resources: ['listResources', 'resources'],
  templates: ['listResourceTemplates', 'resourceTemplates'],
};

function newClient() {
  const client = new Client({ name: 'typescript-sdk', version: '1' }, { capabilities });
  for (const name of Object.keys(capabilities)) {
    client.setRequestHandler(requests[name], ({ params }, { signal }) => answers[name](params, signal));
  }
  client.fallbackNotificationHandler = async (notification) => notified(notification);
  return client;
}

async function connect(limit) {
  let client, transport;
  const signedIn = signingIn(UnauthorizedError, (callback) => transport.finishAuth(callback.get('code')));
  await signedIn(() => {
    client = newClient();
    transport = server.startsWith('http')
      ? new StreamableHTTPClientTransport(new URL(server), { authProvider })
      : new StdioClientTransport({ command: server });
    return client.connect(transport, { timeout: limit });
  });
  return {
    client,
    // This version leaves cursors to its caller.
    async list(name) {
      const [method, member] = lists[name];
      const entries = [];
      let cursor;
      do {
        const page = await signedIn(() => client[method]({ cursor }, { timeout }));
        entries.push(...page[member]);
        cursor = page.nextCursor;
      } while (cursor);
      return entries;
    },
    call: (params, options) => signedIn(() => client.callTool(params, undefined, options)),
    async listen({ resourceSubscriptions = [] }) {
      for (const uri of resourceSubscriptions) await client.subscribeResource({ uri }, { timeout });
    },
    rootsChanged: () => client.sendRootsListChanged(),
    async close() {
      await transport.terminateSession?.();
      await client.close();
    },
  };
}

const kinds = { [ErrorCode.RequestTimeout]: 'gave-up', [-32002]: 'not-found' };

await run({ connect, kindOf: (error) => kinds[error.code] ?? 'failed' });
