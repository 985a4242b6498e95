// Takes the steps of ci/tour with the client of the TypeScript SDK 2 and its tasks package, and prints a
// line for each result and each notification. Both packages come with the Inspector in ci/interop.
// Usage: typescript.mjs REVISION STEPS URL|COMMAND…
import { once } from 'node:events';
import { enableCompileCache } from 'node:module';

enableCompileCache();
const load = (path) => import(`${process.env.NODE_MODULES}/@modelcontextprotocol/${path}`);
const { Client, StreamableHTTPClientTransport } = await load('client/dist/index.mjs');
const { StdioClientTransport } = await load('client/dist/stdio.mjs');
const { createTaskSessionFromClient, resultFromTaskOutcome } = await load('ext-tasks/dist/client/index.js');

const [revision, steps, server, ...args] = process.argv.slice(2);
const modern = revision >= '2026-07-28';
const show = (name, value) => console.log(`${name}: ${JSON.stringify(value ?? {})}`);

const clientInfo = { name: 'tour', version: '1' };
const client = new Client(clientInfo, {
  capabilities: { roots: {}, sampling: { tools: {} }, elicitation: { form: {}, url: {} } },
  ...(modern ? { versionNegotiation: { mode: { pin: revision } } } : { supportedProtocolVersions: [revision] }),
});
client.setRequestHandler('roots/list', () => ({ roots: [{ uri: 'file:///tour' }] }));
client.setRequestHandler('elicitation/create', ({ params }) => ({ action: 'accept', content: params.url ? undefined : { name: 'Ada' } }));
client.setRequestHandler('sampling/createMessage', ({ params: { tools, toolChoice, messages } }) => {
  const text = { type: 'text', text: `messages: ${messages.length}` };
  const content = tools && !toolChoice ? [{ type: 'tool_use', id: 'use-1', name: tools[0].name, input: {} }] : text;
  return { role: 'assistant', model: 'tour', content };
});
for (const name of ['message', 'progress', 'tools/list_changed', 'prompts/list_changed', 'resources/list_changed', 'resources/updated']) {
  client.setNotificationHandler(`notifications/${name}`, ({ method, params }) => show(method, params));
}

const transport = server.startsWith('http') ? new StreamableHTTPClientTransport(new URL(server)) : new StdioClientTransport({ command: server, args });

// In 2026-07-28 the tasks package leaves the sending of its requests to the caller.
let sent = 0;
function rawDispatch(request, options) {
  const id = `task-${++sent}`;
  const { onmessage } = transport;
  return new Promise((resolve, reject) => {
    transport.onmessage = (message, extra) => {
      if (message.id !== id) return onmessage(message, extra);
      transport.onmessage = onmessage;
      resolve({ kind: message.error ? 'error' : 'result', result: message.result, error: message.error });
    };
    transport.send({ ...request, jsonrpc: '2.0', id }, { headers: options?.context?.headers }).catch(reject);
  });
}

async function runTask({ name, arguments: input }) {
  const framing = modern && { rawDispatch, v2RequestFraming: { protocolVersion: revision, clientInfo, clientCapabilities: {} } };
  const session = createTaskSessionFromClient(client, { endpointId: 'tour', ...framing });
  const execution = await session.callTool(name, input, { task: { preference: 'require' } });
  const { outcome } = await execution.settle();
  await session.close();
  return { kind: execution.kind, result: resultFromTaskOutcome(outcome) };
}

const listen = ({ uri }) => client.listen({ toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true, resourceSubscriptions: [uri] });
const methods = {
  'ping': () => client.ping(),
  'tools/list': () => client.listTools(),
  'resources/list': () => client.listResources(),
  'resources/templates/list': () => client.listResourceTemplates(),
  'prompts/list': () => client.listPrompts(),
  'tools/call': (params) => client.callTool(params),
  'cancel': (params) => client.callTool(params, { timeout: 100 }),
  'task': runTask,
  'resources/read': (params) => client.readResource(params),
  'prompts/get': (params) => client.getPrompt(params),
  'completion/complete': (params) => client.complete(params),
  'resources/subscribe': (params) => (modern ? listen(params) : client.subscribeResource(params)),
  'logging/setLevel': ({ level }) => client.setLoggingLevel(level),
};

await client.connect(transport);
show('revision', client.getNegotiatedProtocolVersion());
for (const { name, method, params } of JSON.parse(steps)) {
  show(name, await methods[method](params).catch((error) => `error: ${error.message}`));
}
// The driver closes stdin once it has seen all the notifications.
await once(process.stdin.resume(), 'end');
await client.close();
