// oidc-provider on port 4000, with its development pages, which take any user and password.
// On port 3000, a server on the TypeScript SDK 1 takes its tokens.
//   short-lived       tokens live five seconds
//   ignores-expiry    the server takes expired tokens
//   ignores-audience  the server takes tokens for http://localhost:3001/billing
//   stock-refresh     as oidc-provider does by default, refresh tokens need offline_access
import { InvalidTokenError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import express from 'express';
import { createRemoteJWKSet, exportJWK, generateKeyPair, jwtVerify } from 'jose';
import Provider, { errors } from 'oidc-provider';
import { z } from 'zod';

const given = (word) => process.argv.includes(word);
const issuer = 'http://localhost:4000';
const origin = 'http://localhost:3000';
const resource = `${origin}/mcp`;
const metadataPath = '/.well-known/oauth-protected-resource';
const scopes = ['read', 'write'];
const leeway = given('ignores-expiry') ? 86400 : 0;

async function provider() {
  const { privateKey } = await generateKeyPair('RS256', { extractable: true });
  const getResourceServerInfo = (_, audience) => {
    if (![resource, 'http://localhost:3001/billing'].includes(audience)) throw new errors.InvalidTarget();
    return { audience, scope: scopes.join(' '), accessTokenFormat: 'jwt', accessTokenTTL: given('short-lived') ? 5 : 600 };
  };
  const settings = {
    jwks: { keys: [await exportJWK(privateKey)] },
    cookies: { keys: [crypto.randomUUID()] },
    scopes: ['openid', 'offline_access', ...scopes],
    clients: [{
      client_id: 'robot', client_secret: 'the-secret-of-the-robot', scope: scopes.join(' '),
      grant_types: ['client_credentials'], response_types: [], redirect_uris: [],
    }],
    features: {
      clientCredentials: { enabled: true },
      registration: { enabled: true },
      revocation: { enabled: true },
      resourceIndicators: { enabled: true, defaultResource: () => resource, useGrantedResource: () => true, getResourceServerInfo },
    },
  };
  if (!given('stock-refresh')) settings.issueRefreshToken = (_, client) => client.grantTypeAllowed('refresh_token');
  return new Provider(issuer, settings);
}

const keys = createRemoteJWKSet(new URL('/jwks', issuer));

async function verifyAccessToken(token) {
  const audience = given('ignores-audience') ? undefined : resource;
  const { payload } = await jwtVerify(token, keys, { issuer, audience, clockTolerance: leeway }).catch(() => {
    throw new InvalidTokenError('The token is not valid');
  });
  return { token, clientId: payload.client_id, scopes: payload.scope?.split(' ') ?? [], expiresAt: payload.exp + leeway };
}

async function answer(request, response) {
  const server = new McpServer({ name: 'catalogue', version: '1.0.0' });
  server.registerTool('find_book', {
    title: 'Find a book',
    description: 'Finds a book by its title.',
    annotations: { readOnlyHint: true, destructiveHint: false, openWorldHint: false },
    inputSchema: { title: z.string() },
  }, ({ title }) => ({ content: [{ type: 'text', text: title }] }));
  const transport = new StreamableHTTPServerTransport({});
  response.on('close', () => server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
}

const app = express();
app.get([metadataPath, `${metadataPath}/mcp`], (_, response) => {
  response.set('Access-Control-Allow-Origin', '*').json({ resource, authorization_servers: [issuer], scopes_supported: scopes });
});
app.route('/mcp')
  .all((request, response, next) => ((request.get('origin') ?? origin) === origin ? next() : response.sendStatus(403)))
  .all(requireBearerAuth({ verifier: { verifyAccessToken }, requiredScopes: ['read'], resourceMetadataUrl: `${origin}${metadataPath}/mcp` }))
  .post(answer)
  .all((_, response) => response.set('Allow', 'POST').sendStatus(405));

(await provider()).listen(4000, '127.0.0.1', () => app.listen(3000, '127.0.0.1'));
