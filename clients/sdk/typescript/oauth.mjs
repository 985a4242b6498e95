// What both TypeScript SDKs leave to their caller in a sign-in: storage, the browser and state.
import { randomUUID } from 'node:crypto';

const { MCPCONFORM_CLIENT_ID: clientId, MCPCONFORM_CLIENT_SECRET: clientSecret, MCPCONFORM_GRANT: grant } = process.env;
const redirectUrl = 'http://127.0.0.1/callback';
const maxSignIns = 3;

// credentials is set where the program is to get its token without a person.
export const credentials = grant === 'client_credentials' && { clientId, clientSecret };

const saved = { client: clientId ? { client_id: clientId, client_secret: clientSecret || undefined } : undefined };

export const provider = {
  redirectUrl,
  clientMetadataUrl: 'https://client.invalid/typescript.json',
  clientMetadata: {
    client_name: 'TypeScript SDK',
    redirect_uris: [redirectUrl],
    grant_types: ['authorization_code', 'refresh_token'],
    token_endpoint_auth_method: 'none',
  },
  state: () => randomUUID(),
  clientInformation: () => saved.client,
  saveClientInformation: (client) => void (saved.client = client),
  tokens: () => saved.tokens,
  saveTokens: (tokens) => void (saved.tokens = tokens),
  codeVerifier: () => saved.verifier,
  saveCodeVerifier: (verifier) => void (saved.verifier = verifier),
  discoveryState: () => saved.discovery,
  saveDiscoveryState: (discovery) => void (saved.discovery = discovery),
  invalidateCredentials(scope) {
    for (const name of scope === 'all' ? ['client', 'tokens', 'verifier', 'discovery'] : [scope]) delete saved[name];
  },
  // The grader consents at once, so the redirect is in the answer.
  async redirectToAuthorization(address) {
    const answer = await fetch(address, { redirect: 'manual' });
    const callback = new URL(answer.headers.get('location')).searchParams;
    if (callback.get('state') !== address.searchParams.get('state')) throw new Error('the callback has another state');
    saved.callback = callback;
  },
};

// signingIn returns a function that runs an action, and again after each authorization that the SDK starts.
export const signingIn = (UnauthorizedError, finish) => async (action) => {
  for (let signIns = 0; ; signIns++) {
    try {
      return await action();
    } catch (error) {
      if (!(error instanceof UnauthorizedError) || signIns === maxSignIns) throw error;
      await finish(saved.callback);
    }
  }
};
