// The contract of `mcpconform client`, apart from any SDK: the errand, the steps, their report, and
// the person who answers the server. docs/adapters.md describes it.
import { setTimeout as sleep } from 'node:timers/promises';

const { MCPCONFORM_TOOL: tool, MCPCONFORM_STEPS: steps, MCPCONFORM_WITHHOLD: withheld = '' } = process.env;

// The time limit of a request, in milliseconds. It ends a wait before the grader ends the program.
export const timeout = 10_000;

export const offers = (capability) => !withheld.split(' ').some((name) => `${capability}.`.startsWith(`${name}.`));

export const capabilities = {
  ...(offers('elicitation') && {
    elicitation: { ...(offers('elicitation.form') && { form: {} }), ...(offers('elicitation.url') && { url: {} }) },
  }),
  ...(offers('sampling') && { sampling: {} }),
  ...(offers('roots') && { roots: { listChanged: offers('roots.listChanged') } }),
};

const roots = [{ uri: 'file:///project' }];
let answer = { action: 'accept', ms: 0 };
const decide = (signal) => sleep(answer.ms ?? 0, answer.action, { signal });

const formats = { email: 'someone@example.com', uri: 'https://example.com/', date: '2026-01-01', 'date-time': '2026-01-01T00:00:00Z' };
const choices = (field) => field.enum ?? (field.oneOf ?? field.anyOf ?? []).map((choice) => choice.const);

function fill(field) {
  if (field.default !== undefined) return field.default;
  if (field.type === 'array') return choices(field.items).slice(0, field.minItems || 1);
  if (field.type === 'boolean') return true;
  if (field.type !== 'string') return field.minimum ?? field.maximum ?? 0;
  return choices(field)[0] ?? formats[field.format] ?? 'x'.repeat(field.minLength || 1);
}

// The handlers of the server's requests, by capability.
export const answers = {
  async elicitation({ requestedSchema: form }, signal) {
    const action = await decide(signal);
    if (action !== 'accept' || !form) return { action };
    return { action, content: Object.fromEntries(Object.entries(form.properties).map(([name, field]) => [name, fill(field)])) };
  },
  async sampling(_, signal) {
    if ((await decide(signal)) !== 'accept') throw Object.assign(new Error('The user rejected the request'), { code: -1 });
    return { role: 'assistant', model: 'canned', stopReason: 'endTurn', content: { type: 'text', text: 'Done.' } };
  },
  roots: () => ({ roots }),
};

const report = (line) => console.log(`mcpconform: ${JSON.stringify(line)}`);
let notifications = 0;

export function notified({ method, params }) {
  if (method !== 'notifications/resources/updated' && !method.endsWith('/list_changed')) return;
  notifications++;
  report({ notification: method, uri: params?.uri });
}

const texts = (blocks) => blocks.map((block) => block.text).filter(Boolean);

async function call(session, { name, arguments: given = {} }, options) {
  const result = await session.call({ name, arguments: given }, { timeout, onprogress() {}, ...options });
  if (result.isError) throw new Error(`${name}: ${texts(result.content)}`);
  return result;
}

async function callAndNext(session, params) {
  const { structuredContent } = await call(session, params);
  await Promise.all((structuredContent?.next ?? []).map((next) => callAndNext(session, next)));
}

const list = async (session, name) => (await session.list(name)).map((entry) => entry.uri ?? entry.uriTemplate ?? entry.name);

// follow returns the values of a step, or throws.
async function follow(sdk, session, step, signal) {
  const { name, uri, ms } = step;
  switch (step.do) {
    case 'list':
      return list(session, name);
    case 'call':
      return texts((await call(session, step, ms && { timeout: ms })).content);
    case 'cancel':
      return texts((await call(session, step, { signal })).content);
    case 'read':
      return texts((await session.client.readResource({ uri }, { timeout })).contents);
    case 'get': {
      const { messages } = await session.client.getPrompt({ name, arguments: step.arguments }, { timeout });
      return texts(messages.map((message) => message.content));
    }
    case 'complete': {
      const params = { ref: { type: 'ref/prompt', name }, argument: step.argument };
      return (await session.client.complete(params, { timeout })).completion.values;
    }
    case 'listen':
      return void (await session.listen(step.notifications));
    case 'wait':
      while (!signal.aborted && !(notifications >= step.count)) await sleep(5);
      return;
    case 'answer':
      return void (answer = step);
    case 'root':
      roots.push({ uri });
      return void (capabilities.roots?.listChanged && (await session.rootsChanged()));
    case 'connect':
      return void (await (await sdk.connect(ms)).close());
  }
  throw Object.assign(new Error(`this program has no step ${step.do}`), { kind: 'unsupported' });
}

async function errand(sdk, session) {
  if (!(await list(session, 'tools')).includes(tool)) throw new Error(`the server lists no tool ${tool}`);
  await callAndNext(session, { name: tool });
  for (const [index, step] of (JSON.parse(steps || 'null') ?? []).entries()) {
    try {
      report({ step: index, values: await follow(sdk, session, step, AbortSignal.timeout(step.ms ?? 0)) });
    } catch (error) {
      report({ step: index, error: error.kind ?? sdk.kindOf(error), message: error.message });
    }
  }
}

// run does the errand with an SDK's connect and kindOf, and exits.
export async function run(sdk) {
  let session;
  try {
    session = await sdk.connect(timeout);
    await errand(sdk, session);
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
  await session?.close().catch((error) => console.error(error.message));
  // The timer of a request that met a challenge would keep the process alive.
  process.exit();
}
