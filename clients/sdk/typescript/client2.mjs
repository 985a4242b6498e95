// Version 2 of the official TypeScript SDK under the contract of `mcpconform client`.
import {
  Client,
  ClientCredentialsProvider,
  ResourceNotFoundError,
  SdkErrorCode,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';

import { answers, capabilities, notified, run, timeout } from './contract.mjs';
import { credentials, provider, signingIn } from './oauth.mjs';

const server = process.env.MCPCONFORM_URL;
const authProvider = credentials ? new ClientCredentialsProvider(credentials) : provider;
const requests = { elicitation: 'elicitation/create', sampling: 'sampling/createMessage', roots: 'roots/list' };
const lists = {
  tools: ['listTools', 'tools'],
  prompts: ['listPrompts', 'prompts'],
  resources: ['listResources', 'resources'],
  templates: ['listResourceTemplates', 'resourceTemplates'],
};

function newClient() {
  // Without versionNegotiation, the SDK does not speak 2026-07-28.
  const client = new Client({ name: 'typescript-sdk', version: '2' }, { capabilities, versionNegotiation: { mode: 'auto' } });
  for (const name of Object.keys(capabilities)) {
    client.setRequestHandler(requests[name], ({ params }, { mcpReq }) => answers[name](params, mcpReq.signal));
  }
  client.fallbackNotificationHandler = async (notification) => notified(notification);
  return client;
}

async function connect(limit) {
  let client, transport;
  const signedIn = signingIn(UnauthorizedError, (callback) => transport.finishAuth(callback));
  await signedIn(() => {
    client = newClient();
    transport = server.startsWith('http')
      ? new StreamableHTTPClientTransport(new URL(server), { authProvider })
      : new StdioClientTransport({ command: server });
    return client.connect(transport, { timeout: limit });
  });
  const modern = client.getProtocolEra() === 'modern';
  return {
    client,
    async list(name) {
      const [method, member] = lists[name];
      return (await signedIn(() => client[method](undefined, { timeout })))[member];
    },
    call: (params, options) => signedIn(() => client.callTool(params, options)),
    async listen(filter) {
      if (modern) return client.listen(filter, { timeout });
      for (const uri of filter.resourceSubscriptions ?? []) await client.subscribeResource({ uri }, { timeout });
    },
    rootsChanged: () => modern || client.sendRootsListChanged(),
    async close() {
      await transport.terminateSession?.();
      await client.close();
    },
  };
}

function kindOf(error) {
  if (error instanceof ResourceNotFoundError) return 'not-found';
  return error.code === SdkErrorCode.RequestTimeout ? 'gave-up' : 'failed';
}

await run({ connect, kindOf });
